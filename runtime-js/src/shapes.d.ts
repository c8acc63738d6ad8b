// What arguments are fitted to. Only the runtime reads these.

export interface Shape {
  kinds?: ("any" | "null" | "boolean" | "integer" | "number" | "string" | "formatted")[];
  values?: unknown[];
  arrays?: { prefix: number[]; rest: number }[];
  objects?: ObjectShape[];
  takes: string;
}

export interface ObjectShape {
  fields: Record<string, FieldShape>;
  rest: number;
}

export interface FieldShape {
  shape: number;
  required?: boolean;
  defaulted?: boolean;
}

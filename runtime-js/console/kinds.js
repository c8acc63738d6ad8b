// Converts a schema into the list of kinds of value that the user can choose from.
import { hasParts, own } from "./json.js";

/**
 * @typedef {Record<string, any>} Schema
 * @typedef {"const" | "string" | "number" | "array" | "object" | "file" | "json"} Type
 * @typedef {{type: Type, label: string, schema: Schema}} Kind
 */

const MAX_VARIANTS = 300;
const LABELS = {
  string: "text",
  number: "number",
  integer: "integer",
  array: "list",
  object: "group",
};
const BOUNDS = {
  minimum: "at least #",
  exclusiveMinimum: "over #",
  maximum: "at most #",
  exclusiveMaximum: "under #",
  multipleOf: "in steps of #",
  minLength: "at least # characters",
  maxLength: "at most # characters",
  minItems: "at least # items",
  maxItems: "at most # items",
  pattern: "matches #",
};

/**
 * Returns the kinds of value that a schema allows. The last kind is always raw JSON, which can hold
 * any value that the other kinds cannot.
 * @type {(schema: Schema | boolean, root: Schema) => Kind[]}
 */
export function kindsOf(schema, root) {
  const all = variants(schema, root, []).flatMap(kindsOfVariant);
  const kinds = all.filter(
    (kind, index) =>
      kind.type !== "const" ||
      index === all.findIndex(({ type, label }) => type === "const" && label === kind.label),
  );
  return [...kinds, { type: "json", label: "JSON", schema: {} }];
}

/**
 * Expands a schema into its variants, which have no top-level `$ref`, `allOf`, `anyOf` or `oneOf`.
 * @type {(schema: Schema | boolean, root: Schema, followed: string[]) => Schema[]}
 */
function variants(schema, root, followed) {
  if (typeof schema === "boolean") return schema ? [{}] : [];
  const { $ref, allOf = [], anyOf, oneOf, ...rest } = schema;
  const referred =
    $ref && !followed.includes($ref)
      ? [$ref === "#" ? root : (own(root.$defs, decodeURIComponent($ref.split("/").pop())) ?? {})]
      : [];
  /** @type {Schema[][]} */
  const choices = [...[...referred, ...allOf].map((part) => [part]), anyOf, oneOf].filter(Boolean);
  return choices.reduce(
    (bases, choice) => {
      const parts = choice.flatMap((part) => variants(part, root, [...followed, $ref]));
      return bases
        .flatMap((base) => parts.map((part) => merged(base, part)))
        .slice(0, MAX_VARIANTS);
    },
    [rest],
  );
}

/** @type {(base: Schema, part: Schema) => Schema} */
const merged = (base, part) => ({
  ...base,
  ...part,
  properties: (base.properties || part.properties) && { ...base.properties, ...part.properties },
  required: [...(base.required ?? []), ...(part.required ?? [])],
});

/** @type {(schema: Schema) => unknown[] | undefined} */
const valuesOf = (schema) => (schema.const === undefined ? schema.enum : [schema.const]);

/** @type {(schema: Schema) => Kind[]} */
function kindsOfVariant(schema) {
  /** @type {(value: unknown) => Kind} */
  const constant = (value) => ({
    type: "const",
    label: JSON.stringify(value),
    schema: { ...schema, const: value },
  });
  const types = [
    schema.type ??
      (schema.properties ? "object" : ["string", "number", "boolean", "null", "array", "object"]),
  ].flat();
  return (
    valuesOf(schema)?.map(constant) ??
    types.flatMap((/** @type {keyof typeof LABELS | "boolean" | "null"} */ type) => {
      if (type === "boolean" || type === "null")
        return (type === "null" ? [null] : [true, false]).map(constant);
      if (type !== "object")
        return [{ type: type === "integer" ? "number" : type, label: LABELS[type], schema }];
      if (schema.properties?.base64 && schema.properties.text)
        return [
          { type: "file", label: "file", schema },
          { type, label: "typed file", schema },
        ];
      const names = Object.keys(schema.properties ?? {});
      return [
        {
          type,
          label: String(
            tagsOf(schema)[0]?.[1] ??
              schema.title ??
              (names.length === 1 ? `{${names[0]}}` : LABELS.object),
          ),
          schema,
        },
      ];
    })
  );
}

/**
 * Returns the tag fields that identify an object's variant, each with its only allowed value.
 * @type {(schema: Schema) => [string, unknown][]}
 */
const tagsOf = ({ properties = {}, required = [] }) =>
  Object.entries(properties).flatMap(([name, part]) =>
    required.includes(name) && valuesOf(part)?.length === 1 ? [[name, valuesOf(part)?.[0]]] : [],
  );

/**
 * Returns the first kind that can represent the whole value.
 * @type {(kinds: Kind[], value: any) => Kind}
 */
export function kindOf(kinds, value) {
  const isObject = hasParts(value) && !Array.isArray(value);
  const json = JSON.stringify(value);
  /** @type {Record<Type, (schema: Schema) => boolean>} */
  const holds = {
    const: (schema) => JSON.stringify(schema.const) === json,
    string: () => typeof value === "string",
    number: () => /^[-\d]/.test(json),
    array: () => Array.isArray(value),
    file: () => isObject && typeof value.base64 === "string",
    object: (schema) => isObject && tagsOf(schema).every(([name, tag]) => own(value, name) === tag),
    json: () => true,
  };
  const able = kinds.filter(({ type, schema }) => holds[type](schema));
  return (
    able.find(
      ({ type, schema }) =>
        type === "object" &&
        able[0].type === type &&
        schema.required?.every((/** @type {string} */ name) => Object.hasOwn(value, name)),
    ) ?? able[0]
  );
}

/**
 * Returns descriptions of a schema's format and bounds, such as "at least 3 items".
 * @type {(schema: Schema) => string[]}
 */
export const limitsOf = (schema) => [
  ...(schema.format ? [schema.format] : []),
  ...Object.entries(BOUNDS).flatMap(([key, words]) =>
    schema[key] === undefined
      ? []
      : [
          words
            .split("#")
            .join(typeof schema[key] === "string" ? schema[key] : JSON.stringify(schema[key])),
        ],
  ),
];

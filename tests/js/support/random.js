// Seeded cases, and the schemas and values that they are made of.

const { PROPERTY_SECONDS = 0, PROPERTY_SEED = 0 } = process.env;

/** Runs `quick` cases, and as many more as `PROPERTY_SECONDS` allows, each with a generator that is seeded with its number. */
export async function forCases(t, quick, check) {
  const [first, deadline] = [Number(PROPERTY_SEED), Date.now() + PROPERTY_SECONDS * 1000];
  let seed = first;
  try {
    while (seed < first + quick || Date.now() < deadline) await check(new Random(seed++));
  } finally {
    t.diagnostic(`${seed - first} cases, the last with PROPERTY_SEED=${seed - 1}`);
  }
}

const PIECES = [
  "%",
  "%5B",
  "?",
  "#",
  "&",
  "=",
  "+",
  ";",
  " ",
  "\\",
  "[",
  "]",
  "[0]",
  '"',
  "'",
  "\r\n",
  "\n",
  "--",
  "\0",
  "a",
  "0",
  "é",
  "😀",
  "\ufeff",
];
const SCALARS = [
  null,
  true,
  false,
  0,
  1,
  3,
  -2,
  1.5,
  "",
  "a",
  "b",
  "ab",
  "3",
  "3.0",
  "true",
  "null",
  "2026-01-31",
];
const KEYS = ["a", "b", "kind", "type", "$ref"];
const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];

const kindOf = (scalar) => (scalar === null ? "null" : typeof scalar);

/** Both sets of keywords. An `enum` of another kind than its `type` is read as a slip in YAML, so then it goes. */
function merge(one, other) {
  const both = Object.assign({}, one, other);
  if (both.type && both.enum?.some((value) => kindOf(value) !== both.type)) delete both.enum;
  return both;
}

class Random {
  constructor(seed) {
    this.state = seed;
  }

  below(limit) {
    this.state = (this.state + 0x9e37_79b9) | 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 16), 0x85eb_ca6b);
    return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2_ae35) >>> 8) % limit;
  }

  pick = (all) => all[this.below(all.length)];
  some = (all) => all.filter(() => this.below(3) === 0);
  times = (least, most, make) => Array.from({ length: least + this.below(most - least + 1) }, make);
  /** Made of whatever queries and multipart bodies treat specially. */
  text = () => this.times(0, 4, () => this.pick(PIECES)).join("");

  /** A valid 2020-12 schema. It may refer to `names`, and within a value to itself, as `own`. */
  schema(depth, names, own = []) {
    const beside = () => this.schema(depth - 1, names, own);
    const within = () => this.schema(depth - 1, [...names, ...own]);
    const fields = (keys) => Object.fromEntries(keys.map((key) => [key, within()]));
    const variant = (_, index) => ({
      type: "object",
      properties: { ...fields(this.some(["a", "b"])), kind: { const: KEYS[index] } },
      required: ["kind"],
    });
    const leaves = [
      () => this.pick([true, false, {}]),
      () => ({ type: this.pick(TYPES) }),
      () => ({ type: [...new Set(this.times(1, 3, () => this.pick(TYPES)))] }),
      () => ({ const: this.pick(SCALARS) }),
      () => ({ enum: [...new Set(this.times(1, 3, () => this.pick(SCALARS)))] }),
      () => ({
        type: this.pick(["integer", "number"]),
        [this.pick(["minimum", "exclusiveMaximum", "multipleOf"])]: this.pick([0.5, 1, 3]),
      }),
      () => ({
        type: "string",
        ...this.pick([
          { minLength: 1 },
          { pattern: "^a" },
          { pattern: "^\\p{L}" },
          { format: "date" },
          { default: "a" },
        ]),
      }),
      ...names.map((name) => () => ({ $ref: `#/components/schemas/${name}` })),
    ];
    const branches = [
      () => ({ type: "array", items: within() }),
      () => ({
        type: "array",
        prefixItems: this.times(1, 2, within),
        ...this.pick([{}, { items: false }, { items: within() }]),
      }),
      () => ({
        type: "object",
        properties: fields(this.some(KEYS)),
        required: this.some(["a", "b"]),
        ...this.pick([{}, { additionalProperties: false }, { additionalProperties: within() }]),
      }),
      () => ({
        type: "object",
        patternProperties: fields([this.pick(["^a", "^\\p{L}$"])]),
        additionalProperties: within(),
      }),
      () => ({ oneOf: this.times(1, 3, variant) }),
      () => ({ [this.pick(["anyOf", "oneOf", "allOf"])]: this.times(1, 3, beside) }),
      () =>
        this.pick([
          { not: beside() },
          Object.fromEntries(["if", "then", "else"].map((keyword) => [keyword, beside()])),
        ]),
      () => merge(beside(), beside()),
    ];
    return this.pick(depth > 0 ? [...leaves, ...branches, ...branches] : leaves)();
  }

  /** A value that often fits the schema, and often just misses. */
  value(schema, named, depth = 4) {
    const inner = (part) => this.value(part ?? {}, named, depth - 1);
    const {
      $ref,
      anyOf = [],
      oneOf = [],
      allOf = [],
      properties = {},
      required = [],
      prefixItems = [],
      items,
    } = schema;
    if (depth === 0 || this.below(12) === 0) return this.pick([...SCALARS, [], {}]);
    if (this.below(12) === 0) return JSON.stringify(inner(schema));
    const others = [
      ...anyOf,
      ...oneOf,
      ...allOf,
      named[$ref?.split("/").at(-1)],
      schema.else,
    ].filter(Boolean);
    if (others.length > 0 && (!schema.type || this.below(2) === 0))
      return this.value(this.pick(others), named, depth);
    if (schema.const !== undefined || schema.enum) return this.pick(schema.enum ?? [schema.const]);
    const type = this.pick([schema.type ?? TYPES].flat());
    if (type === "array")
      return [...prefixItems.map(inner), ...this.times(0, 2, () => inner(items))];
    const keys = [...required, ...this.some(Object.keys(properties)), ...this.some(["a", "c"])];
    if (type === "object")
      return Object.fromEntries(
        keys.map((key) => [key, inner(properties[key] ?? schema.additionalProperties)]),
      );
    return this.pick(SCALARS.filter((one) => kindOf(one) === type.replace("integer", "number")));
  }
}

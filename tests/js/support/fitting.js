// Near misses, as cases of the behaviour table. The `mirror` tools answer with what reached them.

const raw = JSON.rawJSON;
const item = { name: "a", price: 1.5, quantity: 2, tags: [], note: null };
const got = (text) => ({ text: `got ${text}` });
const body = (what, input, json = JSON.stringify(input)) => [what, "mirror_json", input, got(json)];
const pairs = (what, input, expectation) => ["query", "form"].map((place) => [`${what}, in a ${place}`, `mirror_${place}`, input, expectation]);

export const fittingCases = [
  body("scalars in quotes", { count: "5", flag: "true", ratio: " 1.50" }, '{"count":5,"flag":true,"ratio":1.50}'),
  body("a long integer in quotes", { count: "18446744073709551615", page: "2.0" }, '{"count":18446744073709551615,"page":2}'),
  body("scalars for strings", { label: 5, point: [1, true] }, '{"label":"5","point":[1,"true"]}'),
  body("a nested 5.0", { children: [{}, { children: [{ count: raw("5.0") }] }] }, '{"children":[{},{"children":[{"count":5}]}]}'),
  body("an object in quotes", { outline: '{"kind":"square","side":"3"}' }, '{"outline":{"kind":"square","side":3}}'),
  body("an array in quotes", { children: '[{"count":9007199254740993.0}]' }, '{"children":[{"count":9007199254740993}]}'),
  body("the values of a map", { scores: { a: 1, b: "2", c: "" } }, '{"scores":{"a":1,"b":2,"c":""}}'),
  body("empty text where it cannot be meant", { count: "", day: "", local: "", priority: "", outline: "", label: "" }, '{"label":""}'),
  body("null for a default", { page: null, count: null, children: [{ page: null, day: "", flag: "false" }] }, '{"children":[{"flag":false}],"count":null}'),
  ["null and empty text in a PATCH", "mirror_patch", { page: null, day: "", children: [{ page: null }] }, got('{"children":[{"page":null}],"page":null}')],
  body("what the schema accepts", { either: { value: "5" }, label: "5" }),
  ["near misses where any value may stand", "patch_task", { id: 1, extra: { a: "5", b: "" } }, { json: { id: 1, body: { extra: { a: "5", b: "" } } } }],
  body("what has no plain reading", { count: "five", flag: "yes", page: "null", priority: "High", ratio: "1,5", scores: '{"a":"x"}' }),
  body("what one variant can read", { either: { value: true }, children: [{ count: "1e-400" }] }, '{"children":[{"count":"1e-400"}],"either":{"value":"true"}}'),
  ["what has two readings", "mirror_json", { either: { value: raw("5.0") } }, { mcp: got('{"either":{"value":5.0}}'), browser: got('{"either":{"value":5}}') }],
  body("a repair beside a misfit", { children: [{ count: "x", flag: "true" }] }, '{"children":[{"count":"x","flag":true}]}'),
  ...pairs("empty text and null", { count: "", day: "", priority: "", label: "", page: null }, got("label=")),
  ...pairs("a number in quotes", { count: "5.0", label: "5.0" }, got("count=5&label=5.0")),
  // A browser has parsed these numbers before the runtime sees them.
  ...pairs("a number's own text", { count: raw("1e-400"), label: raw("1.0") }, { mcp: got("count=1e-400&label=1.0"), browser: got("count=0&label=1") }),
  ["a list in quotes", "list_tagged", { tag: '["a","b"]', page_size: "" }, { text: '{"page[size]":null,"tag":["a","b"]}' }],
  ["a repair that serde then takes", "create_item", { ...item, quantity: "2", tags: "[]" }, { text: JSON.stringify(item), envelope: item }],
  ["misfits, named after a 4xx", "create_item", { ...item, quantity: "", tags: ["a", null] }, { error: [/^HTTP 4.*\n`quantity` takes an integer\.\n`tags\[1\]` takes a string\.$/] }],
  ["nested misfits", "add_tree", { id: 1, name: "a", children: [{ name: [] }] }, { error: ["\n`children[0].name` takes a string.\n`children[0].children` takes an array."] }],
  ["a misfit in a query", "search", { q: "a", limit: "many" }, { error: [/\n`limit` takes an integer\.$/] }],
  ["at most five misfits", "delete_many", { body: Array.from({ length: 9 }, () => "x") }, { error: [/\n`body\[4\]` takes an integer\.$/] }],
];

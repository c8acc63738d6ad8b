// Shaped results and tool search, as cases of the behaviour table.
import assert from "node:assert/strict";

const ids = (count) => Array.from({ length: count }, (_, id) => ({ id }));
const records = (what, input, expectation) => [what, "list_records", input, expectation];
const shaped = (tool) => (what, kind, expectation, more) => [
  what,
  tool,
  { kind, ...more },
  expectation,
];
const [guarded, briefly, plainly] = ["respond_guarded", "respond_briefly", "respond_plainly"].map(
  shaped,
);
const texts = ({ content }) => content.map(({ text }) => text);
const withheld = { error: [/^(?!.*secret).*withheld/s] };
const page = "# Log in\n\nCafé members only";

/** Checks a body and its note. */
const noted = (budget, note, check) => ({
  inspect(result) {
    const [body, said] = texts(result);
    assert.ok(Buffer.byteLength(body + said) <= budget && !result.isError);
    assert.match(said, note);
    assert.equal(result.structuredContent, undefined);
    check(body, said);
  },
});

export const shapingCases = [
  records(
    "selected fields",
    { count: 1, fields: ["items.owner.name", "next", "items.id"] },
    { json: { items: [{ id: 0, owner: { name: "owner 0" } }], next: "end" } },
  ),
  ...['["items.id"]', "items[].id, $.items.*.id"].map((fields) =>
    records(`the fields ${fields}`, { count: 2, fields }, { json: { items: ids(2) } }),
  ),
  records(
    "fields that bring a result within its budget",
    { count: 1000, fields: ["items.id"] },
    { json: { items: ids(1000) } },
  ),
  records("fields in an empty array", { count: 0, fields: ["items.any"] }, { json: { items: [] } }),
  records("no fields", { count: 0, fields: [] }, { json: { items: [], next: "end" } }),
  records(
    "a field that does not exist",
    { count: 1, fields: ["items.owner.é"] },
    { error: ["`items.owner.é`, which names no field. `items.owner` has: `email`, `name`."] },
  ),
  records(
    "fields that are no paths",
    { count: 1, fields: { id: true } },
    { error: ["`fields` must be an array of paths"] },
  ),
  records(
    "too many fields",
    { count: 1, fields: Array(101).fill("next") },
    { error: ["at most 100 paths"] },
  ),
  records(
    "a result over its budget",
    { count: 500 },
    noted(16_384, /of the 500 items of `items`.*`fields`.*`count`/, (body, said) => {
      const { items, next } = JSON.parse(body);
      assert.deepEqual(
        [next, items.at(-1).owner.name, items.length > 45],
        ["end", `owner ${items.length - 1}`, true],
      );
      assert.ok(said.includes(`the last ${500 - items.length} of`));
    }),
  ),
  records(
    "a response over the limit, with a budget",
    { count: 20_000, fields: ["items.name", "next"] },
    noted(16_384, /over 4194304 bytes/, (body) => {
      assert.deepEqual(JSON.parse(body).items[500], { name: "record 500" });
    }),
  ),
  [
    "fields that are always and never shown",
    "save_records",
    { count: 1, select: ["items.owner", "items.archived"] },
    {
      json: { items: [{ owner: { name: "owner 0" } }], next: "end" },
    },
  ],
  [
    "a wrong field after a write",
    "save_records",
    { count: 1, select: ["items.owner.email"] },
    noted(2048, /`items.owner` has: `name`\.\n.*do not repeat/, (body) => {
      assert.deepEqual(JSON.parse(body).items[0].owner, { name: "owner 0" });
    }),
  ],
  [
    "a write over its budget",
    "save_records",
    { count: 50 },
    noted(2048, /of the 50 items.*do not repeat/, (body) =>
      assert.equal(JSON.parse(body).next, "end"),
    ),
  ],

  guarded("a hidden field, with the others exact", "user", {
    inspect: (result) =>
      assert.deepEqual(texts(result), ['[{"user":{"id":9007199254740993},"hash":1.10}]']),
  }),
  guarded(
    "a hidden field that is selected",
    "user",
    { error: [/^(?!.*secret).*`user` has: `id`\.$/] },
    { fields: ["user.hash"] },
  ),
  guarded("a hidden field in a failure", "user-error", {
    error: [/^HTTP 409: {"error":"taken","by":{}}$/],
  }),
  guarded("an error page that mentions no hidden field", "page-error", {
    error: [/^HTTP 500: .*members/s],
  }),
  ...["user-cut", "page", "png", "gzip"].map((kind) =>
    guarded(`the body ${kind}, where fields are hidden`, kind, withheld),
  ),
  briefly(
    "text over its budget",
    "lines",
    noted(1024, /the last 954 of the 1000 lines/, (body) =>
      assert.equal(body, "0123456789\n".repeat(46)),
    ),
  ),
  briefly(
    "one endless string",
    "huge",
    noted(1024, /bytes.*over 4194304/, (body) => assert.match(JSON.parse(body), /^x+…$/)),
  ),
  briefly("a page as text", "page", { text: page }),
  [
    "an error page as text",
    "respond",
    { kind: "page-error" },
    { error: [new RegExp(`^HTTP 500: ${page}$`)] },
  ],
  ["a page that stays markup", "respond", { kind: "page" }, { text: /^<style>/ }],
  briefly("a file", "pdf", {
    content: [
      { type: "text", text: 'The file "a b.pdf" is attached: 5 bytes of application/pdf.' },
      {
        type: "resource",
        resource: {
          uri: "attachment:///a%20b.pdf",
          mimeType: "application/pdf",
          blob: btoa("%PDF-"),
        },
      },
    ],
  }),
  plainly("the expected type", "latin", { text: "café" }),
  plainly("no body, whatever is expected", "empty", { text: /^HTTP 204/ }),
  plainly("another type than expected", "page", {
    error: [`is text/html, where text/plain is expected. It says: ${page}`],
  }),
  plainly("a rewritten result", "busy", { text: "Come back later." }),
  ["a stream that ends", "tail_log", { lines: 3 }, { text: "line 1\nline 2\nline 3" }],
  ["a stream of nothing", "tail_log", { lines: 0 }, { text: "The stream had no events." }],
  [
    "a stream without the option",
    "respond",
    { kind: "events" },
    { error: ["only with the option `stream`"] },
  ],
  [
    "a stream that reaches its count",
    "respond_in_stream",
    { kind: "events" },
    noted(200, /limit of 5 events/, (body) => assert.equal(body, "tick\n".repeat(5).trim())),
  ],
  [
    "a stream that reaches its time",
    "respond_in_guarded_stream",
    { kind: "events" },
    noted(200, /limit of 200 ms/, () => {}),
  ],
  [
    "lines of JSON with a hidden field",
    "respond_in_guarded_stream",
    { kind: "rows" },
    noted(200, /1 events are withheld/, (body) => assert.equal(body, '[{"id":1},{"id":2}]')),
  ],
  [
    "several blocks",
    "report",
    {},
    {
      inspect: ({ content }) =>
        assert.deepEqual(content.with(1, content[1].mimeType), [
          { type: "text", text: "Up." },
          "image/png",
          { type: "resource", resource: { uri: "app:///a", mimeType: "text/csv", text: "a,b" } },
          { type: "resource_link", uri: "app:///b", name: "More" },
        ]),
    },
  ],
];

const found = (query_, check, more) => [
  `a search for ${query_}`,
  "search_tools",
  { query: query_, ...more },
  { inspect: (result) => check(JSON.parse(texts(result)[0])) },
];
const read = (what, input, expectation) => [what, "call_read_only_tool", input, expectation];

/** Cases for the `search` profile. */
export const searchCases = [
  found("showing notes", ({ tools: [{ name, callWith, inputSchema }] }) => {
    assert.deepEqual(
      [name, callWith, Object.keys(inputSchema.properties)],
      ["get_note", "call_read_only_tool", ["id"]],
    );
  }),
  found(
    "create_item",
    ({ tools }) =>
      assert.deepEqual(
        tools.map(({ name, callWith }) => [name, callWith]),
        [["create_item", "call_tool"]],
      ),
    { limit: "1" },
  ),
  found("zebra", ({ tools, note }) => assert.deepEqual([tools, typeof note], [[], "string"])),
  ["a search for nothing", "search_tools", {}, { error: ["Missing arguments: `query`"] }],
  ...[{ id: "1" }, '{"id":"1"}'].map((input) =>
    read(
      `a read with ${typeof input} arguments`,
      { name: "get_note", arguments: input },
      { json: { org: "acme", id: "1" } },
    ),
  ),
  read(
    "a write through the reader",
    { name: "sign_guestbook", arguments: { text: "a" } },
    { error: ["call it with `call_tool`"] },
  ),
  read(
    "the writer through the reader",
    { name: "call_tool", arguments: { name: "sign_guestbook" } },
    { error: ["no tool `call_tool`"] },
  ),
  read(
    "arguments that are no object",
    { name: "get_note", arguments: [1] },
    { error: ["must be an object"] },
  ),
  [
    "a write",
    "call_tool",
    { name: "sign_guestbook", arguments: { text: "a" } },
    { json: { text: "a" } },
  ],
  ["a pinned tool", "guide", {}, { text: /^Read, then/ }],
  ["a tool that the provider adds", "whoami", {}, { text: "ada" }],
];

/** The same, for a caller whom the provider lets only read. */
export const readerCases = [
  found(
    "sign the guestbook with a comment or a note",
    ({ tools }) =>
      assert.deepEqual(
        [...new Set(tools.map(({ callWith }) => callWith))],
        ["call_read_only_tool"],
      ),
    { limit: 20 },
  ),
  read(
    "a tool that the provider has dropped",
    { name: "sign_guestbook", arguments: { text: "a" } },
    { error: ["There is no tool `sign_guestbook`"] },
  ),
];

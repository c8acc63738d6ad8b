// The behaviour table. Each case runs on Axum and Actix, in Chromium and through an MCP client.
//
// A case is [what, tool, arguments, expectation]. An expectation has `json` or `text` for a success,
// `error` (patterns that must all match) for a failure, `content` for the blocks themselves, or `inspect`. It can
// also have `structured` for MCP's structured content, `headers` for the caller to send, and
// `browser` or `mcp` to differ there.
import { shapingCases } from "./shaping.js";

const big = JSON.rawJSON("9007199254740993");
const item = { name: 'é "x"', price: 1.5, quantity: 2, tags: ["a"], note: null };
const filter = { min: 1, tags: ["a&b=[0] é+%'"] };
const tree = { name: "a", children: [{ name: "b", children: [] }] };
const note = (id) => ["get_note", { org: "o", id }, { json: { org: "o", id } }];
const respond = (kind, expectation) => ["respond", { kind }, expectation];
const write = (kind, expectation) => ["respond_to_write", { kind }, expectation];
const blocks = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });
const inspected = (input, headers, name, value) => [
  "inspect",
  input,
  { headers, check: (seen) => [seen.headers[name], value] },
];
const link = (url) => `<${url}>; rel="next"`;
const paging = { Link: link("/paged?after=2"), "X-Total-Count": "9" };
const elsewhere = /does not lead to the route of/;

export const shapes = {
  priority: "high",
  outline: { kind: "circle", radius: 1.5 },
  ipAddress: "::1",
  point: [1, "a"],
  anything: [null],
  keywords: { $ref: "#/nowhere", definitions: 1, title: true, format: "uint64" },
  page: 3,
};

export const cases = [
  // What a browser could change on the way. `tests/it/requests` has all the cases about building a request.
  [
    "unknown and missing arguments",
    "get_note",
    { x: 1, y: 2 },
    {
      error: [
        "Unknown arguments: `x`, `y`. Missing arguments: `org`, `id`. This tool takes: `org`, `id`.",
      ],
    },
  ],
  [
    "an argument to a static tool",
    "guide",
    { topic: "a" },
    { error: ["Unknown arguments: `topic`. This tool takes: none."] },
  ],
  ["no arguments at all", "find_nothing", undefined, { text: "null" }],
  ["reserved characters in a path value", ...note("a/b?x#y")],
  ["an escape that is meant literally", ...note("%2F%2e%2e")],
  ["spaces, plus signs and backslashes in a path value", ...note(" a+b\\..\\c ")],
  ["half a surrogate pair", "search", { q: "\ud800" }, { error: ["`q` is not well-formed"] }],
  [
    "a path value that selects a sibling",
    "get_note",
    { org: "o", id: "export" },
    { error: [elsewhere, "`id`"] },
  ],
  [
    "a 64-bit integer in a path",
    "get_row",
    { id: big },
    { mcp: { text: '{"id":9007199254740993}' }, browser: { error: ["`id`", "2^53"] } },
  ],
  [
    "a 64-bit integer for a string",
    "mirror_json",
    { label: big },
    { mcp: { text: 'got {"label":"9007199254740993"}' }, browser: { error: ["`label`", "2^53"] } },
  ],
  [
    "a 64-bit integer as a string beside a huge float",
    "mirror_json",
    { count: "9007199254740993", ratio: 1e18 },
    { text: /"count":9007199254740993,/ },
  ],
  [
    "a 64-bit integer as a string",
    "get_row",
    { id: "18446744073709551615" },
    { text: '{"id":18446744073709551615}' },
  ],
  [
    "a 64-bit integer in a query",
    "list_tagged",
    { page_size: big },
    { mcp: { text: /9007199254740993/ }, browser: { error: ["`page_size`"] } },
  ],
  [
    "a 64-bit integer in a body",
    "delete_many",
    { body: [big] },
    { mcp: { text: "[9007199254740993]" }, browser: { error: ["`body[0]`", "2^53"] } },
  ],
  [
    "a large float in a body",
    "create_item",
    { ...item, price: 1e21 },
    { json: { ...item, price: 1e21 } },
  ],
  [
    "a value that the route itself refuses",
    "get_row",
    { id: "x" },
    { error: [/^HTTP 40[04]: .*pars/i] },
  ],
  ["DELETE with a body", "delete_many", { body: [1, 2] }, { text: "[1,2]" }],
  ["a recursive body", "add_tree", { id: 1, ...tree }, { json: { id: 1, tree } }],
  [
    "many shapes",
    "echo_shapes",
    { ...shapes, secret: "s" },
    { json: { ...shapes, computed: 0 }, structured: { ...shapes, computed: 0 } },
  ],
  [
    "a field called __proto__",
    "echo_prototype",
    { ["__proto__"]: "p" },
    { text: '{"__proto__":"p","valueOf":null}' },
  ],
  ["a form", "sign_guestbook", { text: "a&b=c +é\r\n\n" }, { json: { text: "a&b=c +é\r\n\n" } }],
  [
    "a typed header",
    "comment",
    { agent_name: "Ada L", text: "hi" },
    { json: { agent: "Ada L", text: "hi" } },
  ],
  [
    "a text body",
    "put_text",
    { id: "a", body: '\ufeff"é"\r\n' },
    { json: { id: "a", text: '\ufeff"é"\r\n' } },
  ],
  [
    "a body that is not text",
    "upload",
    { caption: "é", file: { base64: "AP8NCg==" } },
    {
      check: ({ caption, hex }) => [
        [caption, hex],
        ["é", "00ff0d0a"],
      ],
    },
  ],
  ["a nested query", "filter_items", { filter }, { json: { filter } }],
  [
    "a wrong type, named after a 4xx",
    "search",
    { q: "a", limit: "many" },
    { error: [/\n`limit` takes an integer\.$/] },
  ],
  ["a named header", ...inspected({ trace: "agent" }, {}, "x-trace", ["agent"])],
  ["a conditional header as an input", ...inspected({ if_match: '"1"' }, {}, "if-match", ['"1"'])],
  [
    "an argument that agrees with the caller's header",
    ...inspected({ trace: "same" }, { "X-Trace": "same" }, "x-trace", ["same"]),
  ],
  ["no cookies", ...inspected({}, {}, "cookie", undefined)],
  [
    "the handler knows of the agent",
    "inspect",
    {},
    {
      check: (seen, surface) => [
        [seen.agent, seen.peer],
        [{ tool: "inspect", surface }, "127.0.0.1"],
      ],
    },
  ],
  [
    "auth on a scope lets its caller in",
    "admin_stats",
    {},
    { headers: { Authorization: "Bearer admin" }, json: { ok: true } },
  ],
  [
    "auth on a scope keeps others out",
    "admin_stats",
    {},
    { browser: { error: [/^HTTP 401$/] }, mcp: { status: 401 } },
  ],

  ...shapingCases,

  // Response to result.
  ["a typed result", "create_item", item, { json: item }],
  ["exact text", ...respond("text", { text: "1.10" })],
  ["exact JSON", ...respond("exact", { text: '{"id": 9007199254740993, "price": 1.10}' })],
  ["text with no media type", ...respond("untyped", { text: "é" })],
  ["a media type as people write it", ...respond("problem", { text: "{}" })],
  ["an empty response", ...respond("empty", { text: "HTTP 204: done, with no content." })],
  ["an empty 200", ...respond("blank", { text: "HTTP 200, with an empty body." })],
  ...["latin", "wide", "mislabelled"].map((kind) => [
    `a charset: ${kind}`,
    ...respond(kind, { text: "café" }),
  ]),
  ["a charset in an error", ...respond("latin-error", { error: [/^HTTP 422: € café$/] })],
  ["a content encoding", ...write("gzip", { text: "packed" })],
  [
    "a content encoding that cannot be read",
    ...write("brotli", { error: ["encoding `br`", "The write succeeded"] }),
  ],
  ["a content encoding in an error", ...respond("gzip-error", { error: [/^HTTP 500: packed$/] })],
  ["Location, and never Set-Cookie", ...write("created", blocks("{}", "\nLocation: /items/7"))],
  ["a paging Link", ...respond("paged", blocks("[]", `\nLink: ${link("/items?page=2")}`))],
  [
    "headers that are named",
    "list_paged",
    {},
    blocks("[1,2]", `\nLink: ${paging.Link}\nX-Total-Count: 9`),
  ],
  [
    "headers of the answer to HEAD",
    "count_paged",
    {},
    blocks("HTTP 200, with an empty body.", `\nX-Total-Count: 9\nLink: ${paging.Link}`),
  ],
  ["another Link", ...respond("styled", blocks("[]"))],
  [
    "an image",
    ...respond("png", {
      mcp: { media: ["image", "image/png", 67] },
      browser: { text: /67 bytes of image\/png/ },
    }),
  ],
  [
    "audio",
    ...respond("audio", {
      mcp: { media: ["audio", "audio/wav", 4] },
      browser: { text: /4 bytes of audio\/wav/ },
    }),
  ],
  ["SVG", ...respond("svg", { text: "<svg/>" })],
  [
    "an image that breaks some hosts",
    ...respond("tiff", { text: "HTTP 200: 4 bytes of image/tiff, which cannot be shown." }),
  ],
  ["a PDF", ...respond("pdf", { text: /5 bytes of application\/pdf/ })],
  ["a redirect", ...respond("redirect", { error: [/redirect, which is not followed\.$/] })],
  [
    "a redirect after a write",
    ...write("redirect", { error: ["not followed", "may have been applied"] }),
  ],
  ["a redirect that is the success", "subscribe", {}, blocks("HTTP 303", "\nLocation: /orgs/a")],
  ["a long failure", ...respond("error", { error: [/^HTTP 502: (bad\n\n){819}b \[cut\]$/] })],
  ["Retry-After", ...respond("busy", { error: [/^HTTP 429: slow down\nRetry-After: 7$/] })],
  ["403 with no challenge", ...respond("forbidden", { error: [/^HTTP 403: not yours$/] })],
  [
    "403 with a challenge",
    ...respond("scope", { browser: { error: [/^HTTP 403$/] }, mcp: { status: 403 } }),
  ],
  [
    "a result over the limit",
    ...respond("huge", { error: [/4194304 bytes \(`max_result_bytes`\)\.$/] }),
  ],
  [
    "an endless result after a write",
    ...write("endless", { error: ["max_result_bytes", "The write succeeded"] }),
  ],
  ["an event stream", ...respond("events", { error: ["event stream"] })],
  [
    "a panic",
    ...respond("panic", { error: [/^HTTP 500: the server failed while it handled the request$/] }),
  ],
  ["a write that is cut off", ...write("cut", { error: ["The outcome is unknown"] })],
  [
    "a success that breaks its schema",
    "break_promise",
    {},
    { error: ["where application/json is expected"] },
  ],
  [
    "a paging Link beside an output schema",
    "list_promised",
    {},
    {
      ...blocks("[1,2]", `\nLink: ${paging.Link}`),
      structured: { result: [1, 2], headers: { Link: paging.Link } },
    },
  ],
  ["a static tool", "guide", {}, { text: "Read, then write. Café." }],
];

/** Cases for the `stack` profile, whose limits are small and whose middleware is everything. */
export const stackCases = [
  ["a call through the whole stack", "create_item", item, { json: item }],
  [
    "a sibling, behind path normalisation",
    "get_note",
    { org: "o", id: "export" },
    { error: [elsewhere] },
  ],
  ["an encoded slash, behind path normalisation", ...note("export/")],
  ["a request id", "inspect", {}, { check: (seen) => [seen.headers["x-request-id"].length, 1] }],
  ["the app's timeout", ...respond("never", { error: [/^HTTP 504/] })],
  [
    "a body that stalls",
    ...write("stalled", { error: ["300 ms (`result_timeout`)", "The outcome is unknown"] }),
  ],
  ["a body that is always ready", ...respond("spinning", { error: ["300 ms (`result_timeout`)"] })],
  ["a configured result limit", ...respond("endless", { error: ["3000 bytes"] })],
];

/** Cases for the `auth` profile, whose provider binds `org` to "acme" for this caller. */
export const providerCases = [
  ["a bound value", "get_note", { id: "1" }, { json: { org: "acme", id: "1" } }],
  [
    "a bound value that the agent supplies",
    "get_note",
    { org: "other", id: "1" },
    { error: ["Unknown arguments: `org`. This tool takes: `id`."] },
  ],
  ["a tool that the provider adds", "whoami", {}, { text: "ada" }],
];

/** Cases for the `session` profile, once logged in. */
export const sessionCases = [
  [
    "cookies, once opted in",
    "inspect",
    {},
    { check: (seen) => [/\bid=/.test(seen.headers.cookie), true] },
  ],
];

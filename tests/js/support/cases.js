// The behaviour table. Each case runs on Axum and Actix, in Chromium and through an MCP client.
//
// A case is [what, tool, arguments, expectation]. An expectation has `json` or `text` for a success,
// `error` (patterns that must all match) for a failure, `content` for the blocks themselves, or `inspect`. It can
// also have `structured` or `envelope` for MCP's structured content, `headers` for the caller to send, and
// `browser` or `mcp` to differ there.
import { bodyCases } from "./bodies.js";
import { fittingCases } from "./fitting.js";
import { shapingCases } from "./shaping.js";

const big = JSON.rawJSON("9007199254740993");
const item = { name: "é \"x\"", price: 1.5, quantity: 2, tags: ["a"], note: null };
const tree = { name: "a", children: [{ name: "b", children: [] }] };
const note = (id) => ["get_note", { org: "o", id }, { json: { org: "o", id } }];
const respond = (kind, expectation) => ["respond", { kind }, expectation];
const write = (kind, expectation) => ["respond_to_write", { kind }, expectation];
const blocks = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });
const inspected = (input, headers, name, value) => ["inspect", input, { headers, check: (seen) => [seen.headers[name], value] }];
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
  // Arguments to request.
  ["unknown and missing arguments", "get_note", { x: 1, y: 2 }, { error: ["Unknown arguments: `x`, `y`. Missing arguments: `org`, `id`. This tool takes: `org`, `id`."] }],
  ["many long unknown arguments", "get_row", Object.fromEntries(Array.from({ length: 99 }, (_, index) => [`${index}${"x".repeat(999)}`, 1])), { error: [/^Unknown arguments: (`\w{64} \[cut\]`(, )?){20} and more\. Missing/] }],
  ["an argument to a static tool", "guide", { topic: "a" }, { error: ["Unknown arguments: `topic`. This tool takes: none."] }],
  ["a header value that is too long", "comment", { agent_name: "x".repeat(8193), text: "" }, { error: ["`agent_name`", "over 8192 bytes"] }],
  ["null for a required query value", "search", { q: null }, { error: ["Missing arguments: `q`"] }],
  ["no arguments at all", "find_nothing", undefined, { text: "null", envelope: { result: null } }],
  ["reserved characters in a path value", ...note("a/b?x#y")],
  ["braces in a path value", ...note("{org}")],
  ["a percent sign in a path value", ...note("50%")],
  ["an escape that is meant literally", ...note("%2F%2e%2e")],
  ["Japanese in a path value", ...note("日本")],
  ["spaces, plus signs and backslashes in a path value", ...note(" a+b\\..\\c ")],
  ["three dots as a path value", ...note("...")],
  ...["", ".", ".."].map((id) => [`the path value "${id}"`, "get_note", { org: "o", id }, { error: ["`id` cannot be empty"] }]),
  ...["a/../b", "a//b", "./a", "/a", "a/", ""].map((path) => [`the wildcard value "${path}"`, "get_file", { path }, { error: ["`path` cannot have a segment"] }]),
  ["half a surrogate pair", "search", { q: "\ud800" }, { error: ["`q` is not well-formed"] }],
  ["a path value that selects a sibling", "get_note", { org: "o", id: "export" }, { error: [elsewhere, "`id`"] }],
  ["a wildcard value that selects a sibling", "get_file", { path: "private/key" }, { error: [elsewhere, "`path`"] }],
  ["a path value that selects a sibling on DELETE", "delete_thing", { id: "purge" }, { error: [elsewhere] }],
  ["a path value that selects a sibling on PUT", "put_thing", { id: "purge", body: { id: "b" } }, { error: [elsewhere] }],
  ["GET on a shared template", "get_thing", { id: "a" }, { json: { id: "a" }, structured: true }],
  ["PUT on a shared template, with a nested body", "put_thing", { id: "a", body: { id: "b" } }, { json: { id: "a", body: { id: "b" } } }],
  ["DELETE on a shared template", "delete_thing", { id: "a" }, { text: "deleted a" }],
  ["a wildcard keeps its slashes", "get_file", { path: "docs/a b.txt" }, { json: { path: "docs/a b.txt" } }],
  ["an object as a path value", "get_note", { org: {}, id: "a" }, { error: ["`org` must be a string"] }],
  ["an array as a query scalar", "search", { q: ["a"] }, { error: ["`q` must be a string"] }],
  ["an object as a header value", "comment", { agent_name: {}, text: "" }, { error: ["`agent_name` must be a string"] }],
  ["an absent query value", "search", { q: "a&b=c +%" }, { json: { q: "a&b=c +%", limit: null }, structured: true }],
  ["a null query value", "search", { q: "", limit: null }, { json: { q: "", limit: null }, structured: true }],
  ["a query array, and a renamed argument", "list_tagged", { tag: ["a,b", "c"], page_size: 5 }, { json: { tag: ["a,b", "c"], "page[size]": 5 } }],
  ["objects in a query array", "list_tagged", { tag: [{}] }, { error: ["`tag` must hold only"] }],
  ["a URL that is too long", "search", { q: "x".repeat(70_000) }, { error: ["`q`", "more than 65000 bytes"] }],
  ["3.0 in a path", "get_row", { id: JSON.rawJSON("3.0") }, { text: '{"id":3}' }],
  ["3.0 for an integer in a body", "create_item", { ...item, quantity: JSON.rawJSON("3.0") }, { json: { ...item, quantity: 3 }, structured: true }],
  ["3.5 for an integer in a body", "create_item", { ...item, quantity: 3.5 }, { error: ["3.5", "expected u32"] }],
  ["3.0 where any value may stand", "patch_task", { id: 1, extra: JSON.rawJSON("3.0") }, { mcp: { text: /"extra":3\.0\}/ }, browser: { text: /"extra":3\}/ } }],
  ["3e0 in a query", "search", { q: "a", limit: JSON.rawJSON("3e0") }, { json: { q: "a", limit: 3 }, structured: true }],
  ["a 64-bit integer in a path", "get_row", { id: big }, { mcp: { text: '{"id":9007199254740993}' }, browser: { error: ["`id`", "2^53"] } }],
  ["a 64-bit integer as a string", "get_row", { id: "18446744073709551615" }, { text: '{"id":18446744073709551615}' }],
  ["a 64-bit integer in a query", "list_tagged", { page_size: big }, { mcp: { text: /9007199254740993/ }, browser: { error: ["`page_size`"] } }],
  ["a 64-bit integer in a body", "delete_many", { body: [big] }, { mcp: { text: "[9007199254740993]", envelope: { result: [2 ** 53] } }, browser: { error: ["`body`", "2^53"] } }],
  ["a large float in a body", "create_item", { ...item, price: 1e21 }, { json: { ...item, price: 1e21 }, structured: true }],
  ["a value that the route itself refuses", "get_row", { id: "x" }, { error: [/^HTTP 40[04]: .*pars/i] }],
  ["null in a body", "patch_task", { id: 1, due: null, extra: null }, { json: { id: 1, body: { due: null, extra: null } } }],
  ["no body field", "patch_task", { id: 1 }, { json: { id: 1, body: {} } }],
  ["DELETE with a body", "delete_many", { body: [1, 2] }, { text: "[1,2]", envelope: { result: [1, 2] } }],
  ["a recursive body", "add_tree", { id: 1, ...tree }, { json: { id: 1, tree } }],
  ["many shapes", "echo_shapes", { ...shapes, secret: "s" }, { json: { ...shapes, computed: 0 }, structured: true }],
  ["a field called __proto__", "echo_prototype", { ["__proto__"]: "p" }, { text: '{"__proto__":"p","valueOf":null}' }],
  ["a form", "sign_guestbook", { text: "a&b=c +é\r\n\n" }, { json: { text: "a&b=c +é\r\n\n" }, structured: true }],
  ["a typed header", "comment", { agent_name: "Ada L", text: "hi" }, { json: { agent: "Ada L", text: "hi" } }],
  ["a missing typed header", "comment", { text: "hi" }, { error: ["Missing arguments: `agent_name`"] }],
  ...["a\r\nX-Evil: 1", "日本", "é", " a", "a\0"].map((name) => [`the header value ${JSON.stringify(name)}`, "comment", { agent_name: name, text: "" }, { error: ["`agent_name` goes in a header"] }]),
  ["a named header", ...inspected({ trace: "agent" }, {}, "x-trace", ["agent"])],
  ["a conditional header as an input", ...inspected({ if_match: '"1"' }, {}, "if-match", ['"1"'])],
  ["the caller's header beats the agent's", ...inspected({ trace: "agent" }, { "X-Trace": "caller" }, "x-trace", ["caller"])],
  ["no cookies", ...inspected({}, {}, "cookie", undefined)],
  ["the handler knows of the agent", "inspect", {}, { check: (seen, surface) => [[seen.agent, seen.peer], [{ tool: "inspect", surface }, "127.0.0.1"]] }],
  ["auth on a scope lets its caller in", "admin_stats", {}, { headers: { Authorization: "Bearer admin" }, json: { ok: true } }],
  ["auth on a scope keeps others out", "admin_stats", {}, { browser: { error: [/^HTTP 401$/] }, mcp: { status: 401 } }],

  ...bodyCases,
  ...shapingCases,
  ...fittingCases,
  ["a misfit in a variant", "echo_shapes", { ...shapes, priority: "High", outline: { kind: "circle", radius: "x" } }, { error: ["`outline.radius` takes a number.", '`priority` takes one of "low", "high".'] }],

  // Response to result.
  ["a typed result", "create_item", item, { json: item, structured: true }],
  ["exact text", ...respond("text", { text: "1.10", envelope: { result: "1.10" } })],
  ["exact JSON", ...respond("exact", { text: '{"id": 9007199254740993, "price": 1.10}' })],
  ["text with no media type", ...respond("untyped", { text: "é" })],
  ["a media type as people write it", ...respond("problem", { text: "{}" })],
  ["an empty response", ...respond("empty", { text: "HTTP 204: done, with no content." })],
  ["an empty 200", ...respond("blank", { text: "HTTP 200, with an empty body." })],
  ...["latin", "wide", "mislabelled"].map((kind) => [`a charset: ${kind}`, ...respond(kind, { text: "café" })]),
  ["a charset in an error", ...respond("latin-error", { error: [/^HTTP 422: € café$/] })],
  ["a content encoding", ...write("gzip", { mcp: { error: ["encoding `gzip`", "The write succeeded"] }, browser: { text: "packed" } })],
  ["a content encoding in an error", ...respond("gzip-error", { mcp: { error: [/^HTTP 500.*encoding `gzip`/] }, browser: { error: [/^HTTP 500: packed$/] } })],
  ["Location, and never Set-Cookie", ...write("created", blocks("{}", "\nLocation: /items/7"))],
  ["a paging Link", ...respond("paged", { ...blocks("[]", `\nLink: ${link("/items?page=2")}`), envelope: { result: [], headers: { Link: link("/items?page=2") } } })],
  ["headers that are named", "list_paged", {}, { ...blocks("[1,2]", `\nLink: ${paging.Link}\nX-Total-Count: 9`), envelope: { result: [1, 2], headers: paging } }],
  ["headers of the answer to HEAD", "count_paged", {}, blocks("HTTP 200, with an empty body.", `\nX-Total-Count: 9\nLink: ${paging.Link}`)],
  ["another Link", ...respond("styled", { ...blocks("[]"), envelope: { result: [] } })],
  ["an image", ...respond("png", { mcp: { media: ["image", "image/png", 67] }, browser: { text: /67 bytes of image\/png/ } })],
  ["audio", ...respond("audio", { mcp: { media: ["audio", "audio/wav", 4] }, browser: { text: /4 bytes of audio\/wav/ } })],
  ["SVG", ...respond("svg", { text: "<svg/>" })],
  ["an image that breaks some hosts", ...respond("tiff", { text: "HTTP 200: 4 bytes of image/tiff, which cannot be shown." })],
  ["a PDF", ...respond("pdf", { text: /5 bytes of application\/pdf/ })],
  ["a redirect", ...respond("redirect", { error: [/redirect, which is not followed\.$/] })],
  ["a redirect after a write", ...write("redirect", { error: ["not followed", "may have been applied"] })],
  ["a redirect that is the success", "subscribe", {}, blocks("HTTP 303", "\nLocation: /orgs/a")],
  ["a long failure", ...respond("error", { error: [/^HTTP 502: (bad\n\n){819}b \[cut\]$/] })],
  ["Retry-After", ...respond("busy", { error: [/^HTTP 429: slow down\nRetry-After: 7$/] })],
  ["403 with no challenge", ...respond("forbidden", { error: [/^HTTP 403: not yours$/] })],
  ["403 with a challenge", ...respond("scope", { browser: { error: [/^HTTP 403$/] }, mcp: { status: 403 } })],
  ["a result over the limit", ...respond("huge", { error: [/4194304 bytes \(`max_result_bytes`\)\.$/] })],
  ["an endless result after a write", ...write("endless", { error: ["max_result_bytes", "The write succeeded"] })],
  ["an event stream", ...respond("events", { error: ["event stream"] })],
  ["a panic", ...respond("panic", { error: [/^HTTP 500: the server failed while it handled the request$/] })],
  ["a write that is cut off", ...write("cut", { error: ["The outcome is unknown"] })],
  ["a success that breaks its schema", "break_promise", {}, { mcp: { error: ["The call itself succeeded"] }, browser: { text: "no JSON" } }],
  ["a static tool", "guide", {}, { text: "Read, then write. Café." }],
];

/** Cases for the `stack` profile, whose limits are small and whose middleware is everything. */
export const stackCases = [
  ["a call through the whole stack", "create_item", item, { json: item, structured: true }],
  ["a sibling, behind path normalisation", "get_note", { org: "o", id: "export" }, { error: [elsewhere] }],
  ["an encoded slash, behind path normalisation", ...note("export/")],
  ["a request id", "inspect", {}, { check: (seen) => [seen.headers["x-request-id"].length, 1] }],
  ["the app's timeout", ...respond("never", { error: [/^HTTP 504/] })],
  ["a body that stalls", ...write("stalled", { error: ["300 ms (`result_timeout`)", "The outcome is unknown"] })],
  ["a body that is always ready", ...respond("spinning", { error: ["300 ms (`result_timeout`)"] })],
  ["a configured result limit", ...respond("endless", { error: ["3000 bytes"] })],
];

/** Cases for the `auth` profile, whose provider binds `org` to "acme" for this caller. */
export const providerCases = [
  ["a bound value", "get_note", { id: "1" }, { json: { org: "acme", id: "1" } }],
  ["a bound value that the agent supplies", "get_note", { org: "other", id: "1" }, { error: ["Unknown arguments: `org`. This tool takes: `id`."] }],
  ["a tool that the provider adds", "whoami", {}, { text: "ada" }],
];

/** Cases for the `session` profile, once logged in. */
export const sessionCases = [["cookies, once opted in", "inspect", {}, { check: (seen) => [/\bid=/.test(seen.headers.cookie), true] }]];

// Bodies and queries that are not flat, as cases of the behaviour table.

const caption = "é\n\r\n--x";
const upload = (what, file, seen) => [what, "upload", { caption, file }, { json: { caption, name: "file", type: "application/octet-stream", ...seen } }];
const badFile = (file, cause) => [`the file ${JSON.stringify(file)}`, "upload", { caption, file }, { error: [`\`file\` ${cause}`] }];
const nested = (what, filter, expectation = { json: { filter }, structured: true }) =>
  ["filter_items", "save_filter"].map((tool) => [`${what}, for ${tool}`, tool, { filter }, expectation]);
const written = (input, text) => [`the pairs ${text}`, "write_pairs", input, { text }];
const tags = Array.from({ length: 12 }, (_, index) => `a&b=[${index}] é+%`);

export const bodyCases = [
  ...['"é"\r\n', "5", ""].map((body) => [`the text body ${JSON.stringify(body)}`, "put_text", { id: "a", body }, { json: { id: "a", text: body } }]),
  ["an object as a text body", "put_text", { id: "a", body: {} }, { error: ["`body` must be a string"] }],
  upload("a file of text", { name: "é 1.txt", type: "text/plain", text: "é\n" }, { name: "é 1.txt", type: "text/plain", hex: "c3a90a" }),
  upload("a file in base64", { base64: "AP8NCg==" }, { hex: "00ff0d0a" }),
  upload("an empty file", { text: "" }, { hex: "" }),
  upload("a file as models write it", { name: "", type: "", text: "", base64: "AP8N\nCg" }, { hex: "00ff0d0a" }),
  upload("a name that would forge a part", { name: 'a"; name="b\r\nX: 1\r\n\r\n\\', text: "a" }, { name: "a%22; name=%22b%0D%0AX: 1%0D%0A%0D%0A%5C", hex: "61" }),
  ...["a", {}, { text: "a", base64: "YQ==" }, { content: "a" }, { text: [] }].map((file) => badFile(file, "must be a file")),
  badFile({ base64: "a!" }, "has a `base64` that is not"),
  ...["text", "text/plain\r\nX: 1"].map((type) => badFile({ type, text: "" }, "has a `type` that is not")),
  ["a body of bytes", "put_bytes", { body: { base64: "AP8=" } }, { text: "application/octet-stream 00ff" }],
  ["a body of bytes with a type", "put_bytes", { body: { type: "text/csv; header=present", text: "a" } }, { text: "text/csv; header=present 61" }],
  ["a content type of the tool's own", "patch_bytes", { body: [1] }, { text: "application/json-patch+json 5b315d" }],
  ...nested("nested values", { min: 1, tags }),
  ...nested("a nested near miss", { min: "2.0", tags: [] }, { text: '{"filter":{"min":2,"tags":[]}}', envelope: { filter: { min: 2, tags: [] } } }),
  ...nested("a key that would forge another", { min: 1, "tags][0": "a" }, { error: ["`filter` cannot have a key"] }),
  ...nested("null in a nested array", { min: 1, tags: [null] }, { error: ["`filter` cannot have null"] }),
  written({ spread: { min: "1", tags: ["a b", "c"], more: { a: [1] } } }, "min=1&tags=a+b&tags=c&more[a][0]=1|"),
  written({ joined: { min: 1, other: "é" } }, "joined=min%2C1%2Cother%2C%C3%A9|"),
  written({ deep: { tags: ["a"] }, json: { tags: ["a&b"] } }, "deep[tags][0]=a&json=%7B%22tags%22%3A%5B%22a%26b%22%5D%7D|"),
  written({ page: 1, body_page: 2, nums: [3, 4], filter: { min: 5 } }, "page=1|filter[min]=5&nums%5B%5D=3&nums%5B%5D=4&page=2"),
  ["a spread key that is another input's", "write_pairs", { spread: { page: 2 } }, { error: ["`spread` cannot have the key `page`"] }],
  ["a spread key with brackets", "write_pairs", { spread: { "deep[min]": [2] } }, { error: ["`spread` cannot have a key"] }],
  ["an array in a joined object", "write_pairs", { joined: { tags: ["a"] } }, { error: ["`joined` must hold only strings"] }],
  [
    "nested and JSON parts",
    "write_parts",
    { scan: { text: "a" }, deep: { min: 1, 'é"': ["x"] }, ids: [1, 2] },
    { text: /name="deep\[min\]"\r\n\r\n1\r\n.+\r\n.+"deep\[é%22\]\[0\]"\r\n\r\nx\r\n[^]+"ids"\r\nContent-Type: application\/json\r\n\r\n\[1,2\]\r\n[^]+filename="scan"/ },
  ],
];

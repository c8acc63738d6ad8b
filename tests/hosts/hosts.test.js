// What each real host shows its model. `scripts/hosts` runs this.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { FRAMEWORKS, ROOT } from "../js/support/servers.js";

// A call is [tool, arguments, ...what the model must be shown].
// `{ once }` stands for a text that must be there exactly once.
const fixture = [
  ["respond", { kind: "exact" }, { once: "9007199254740993" }],
  ["get_large_id", {}, { once: "9007199254740993" }],
  ["create_item", { name: "bolt", price: 1.5, quantity: 3, tags: [] }, { once: "bolt" }],
  ["list_promised", {}, "[1,2]", "/paged?after=2"],
  ["list_paged", {}, { once: "[1,2]" }, { once: "/paged?after=2" }, /X-Total-Count\W+9/],
  ["respond", { kind: "text" }, { once: "1.10" }],
  ["respond", { kind: "paged" }, "[]", "/items?page=2"],
  ["respond_to_write", { kind: "created" }, "{}", "/items/7"],
  ["respond", { kind: "latin" }, "café"],
  ["respond", { kind: "busy" }, "HTTP 429: slow down"],
  ["delete_many", { body: [1, 2] }, "[1,2]"],
  ["find_nothing", {}, "null"],
  ["upload", { caption: "a", file: { text: "hi" } }, "6869"],
  ["filter_items", { filter: { min: 1, tags: ["red"] } }, "red"],
  ["list_records", { count: 2, fields: ["items.owner.name"] }, /^(?!.*record 1).*owner 1/],
  [
    "list_records",
    { count: 500 },
    { once: "record 0" },
    { once: "of the 500 items" },
    /^(?!.*result\W+items)/,
  ],
  [
    "save_records",
    { count: 50 },
    /^(?!.*example.com)/,
    { once: "record 0" },
    { once: "of the 50 items" },
  ],
  ["respond_briefly", { kind: "pdf" }, "a b.pdf"],
  ["tail_log", { lines: 2 }, "line 2"],
  ["report", {}, "Up."],
  ["wipe", {}, /^(?!.*wiped).*(cannot be asked|did not confirm)/],
  ["add_tree", { id: 1, name: "a", children: [{ name: "b", children: [] }] }, /name\W+b/],
];
const basic = [
  ["create_item", { name: "bolt", quantity: 3 }, "bolt"],
  ["list_items", {}, /\[\{.*bolt/],
];
const apps = [
  // Two of the hosts give up on a call that is silent for a minute.
  [["fixture", "axum", "3000"], [["count_slowly", { steps: 1, ms: 70_000 }, "counted"]]],
  ...FRAMEWORKS.map((framework) => [["fixture", framework, "3000"], fixture]),
  ...FRAMEWORKS.map((framework) => [[`examples/${framework}_basic`], basic]),
  [
    ["examples/axum_openapi"],
    [
      ["create_todo", { title: "write" }, "write"],
      ["list_todos", {}, /\[\{.*write/],
    ],
  ],
  [
    ["examples/bearer_token"],
    [
      ["add_note", { text: "b" }, "HTTP 201"],
      ["list_notes", {}, "writer: b"],
    ],
  ],
  [["examples/hyper_adapter"], [["square", { number: 12 }, "144"]]],
];

function isShown(part, text) {
  if (part instanceof RegExp) return part.test(text);
  return part.once ? text.split(part.once).length === 2 : text.includes(part);
}

/** Has a host make the calls, and checks what its model is shown. `ask.js` describes the modes. */
async function check(host, [program, ...args], calls, mode = "", ...afterwards) {
  const script = JSON.stringify(calls.map((call) => call.slice(0, 2)));
  const command = [
    resolve(import.meta.dirname, "ask.js"),
    host,
    script,
    resolve(ROOT, "target/debug", program),
    ...args,
  ];
  const env = { ...process.env, MODE: mode };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, command, {
    env,
    maxBuffer: 1 << 24,
  });
  const shown = JSON.parse(stdout);
  const expected = [...calls.map((call) => call.slice(2)), ...afterwards];
  assert.equal(shown.length, expected.length, stderr);
  for (const [index, parts] of expected.entries()) {
    const text = JSON.stringify(shown[index]);
    for (const part of parts)
      assert.ok(
        isShown(part, text),
        `${part.once ?? part} is not shown as it should be in ${text}`,
      );
  }
}

for (const host of ["claude", "codex", "gemini", "copilot"]) {
  for (const [command, calls] of apps)
    test(`${host}: ${command.join(" ")}, from ${calls[0][0]}`, () => check(host, command, calls));
}

for (const host of ["claude", "codex", "gemini", "copilot"]) {
  const calls = [
    ["overload", { status: "429" }, "204"],
    ["whoami", {}, "rate limit", "in 60 seconds"],
    ["overload", { status: "503" }, "204"],
    ["whoami", {}, "unavailable", "in 60 seconds"],
    ["whoami", {}, "Nightly"],
  ];
  test(`${host}: is told the reason and the wait of a 429 and a 503`, () =>
    check(host, ["fixture", "axum", "3000", "sign-in"], calls, "issued"));
}

for (const host of ["claude", "codex"]) {
  const calls = [
    ["add_note", { text: "signed in" }, "signed in"],
    ["list_notes", {}, /\[\{.*signed in/],
  ];
  test(`${host}: signs in to examples/sign_in`, () =>
    check(host, ["examples/sign_in"], calls, "login"));
}

test("claude: finishes an export as a task", () => {
  const calls = [["start_export", { ms: 3000 }, "started server-side task"]];
  return check("claude", ["fixture", "axum", "3000"], calls, "tasks", ["completed", /rows\W+42/]);
});

test("gemini: clears the notes once, after approval by link", () => {
  const calls = [
    ["add_note", { text: "a" }, "text"],
    ["clear_notes", {}, "/mcp/oauth/approve?id="],
    ["clear_notes", {}, "Deleted 1 notes."],
    ["clear_notes", {}, "/mcp/oauth/approve?id="],
  ];
  return check("gemini", ["examples/sign_in"], calls, "approve");
});

test("codex: asks its user to confirm, and runs the call on a yes", () =>
  check("codex", ["fixture", "axum", "3000"], [["wipe", {}, /wiped\W+true/]], "terminal"));

test("codex: does not confirm for its user in Full Access mode", () =>
  check(
    "codex",
    ["fixture", "axum", "3000"],
    [["wipe", {}, /^(?!.*wiped).*did not confirm/]],
    "full",
  ));

test("claude: uploads and downloads 5 MB through its own shell", () => {
  const calls = [
    ["set_attachment", { body: { upload: true } }, "Nothing has been uploaded yet"],
    [
      "Bash",
      { command: "head -c 5000000 /dev/urandom >sent && CURL", file: "sent" },
      "Stored 5000000 bytes.",
    ],
    ["get_attachment", {}, "5000000 bytes"],
    [
      "Bash",
      { command: "CURL && cmp sent received && echo identical", file: "received" },
      "identical",
    ],
  ];
  return check("claude", ["examples/sign_in"], calls, "shell");
});

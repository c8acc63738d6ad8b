// The official conformance suite, with all that it requires of each revision.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { MODERN } from "../support/mcp.js";
import { FRAMEWORKS, ROOT, during, start } from "../support/servers.js";

const REVISIONS = {
  [MODERN]: {
    passes: 37,
    unserved: [],
    // The other task scenarios need a task that asks questions, a tool that refuses clients with no
    // tasks, or notifications.
    unscored: [
      "json-schema-2020-12",
      "http-header-validation",
      "tasks-lifecycle",
      "tasks-capability-negotiation",
      "tasks-wire-fields",
      "tasks-request-state-removal",
      "tasks-request-headers",
      "tasks-mrtr-composition",
    ],
  },
  "2025-11-25": {
    passes: 26,
    // Each of these needs the server to remember something about a client.
    unserved: [
      "logging-set-level",
      "tools-call-with-logging",
      "resources-subscribe",
      "resources-unsubscribe",
    ],
    unscored: ["json-schema-2020-12"],
  },
};

for (const framework of FRAMEWORKS) {
  for (const [revision, { passes, unserved, unscored }] of Object.entries(REVISIONS)) {
    test(`${framework} passes ${passes} required scenarios of ${revision}`, async (t) => {
      const { url } = await during(t, start("conformance", [framework, "0"]));
      const options = ["server", "--url", `${url}/mcp`, "--requirements", revision];
      const { stdout } = await promisify(execFile)(
        resolve(ROOT, "node_modules/.bin/conformance"),
        options,
      ).catch((error) => error);
      const scenarios = [...stdout.matchAll(/^(✓|✗) (\S+): (\d+) passed/gm)].map(
        ([, mark, name, checks]) => ({ name, isPassed: mark === "✓" && checks > 0 }),
      );
      const isScored = ({ name }) => !new RegExp(`^  . ${name} \\(`, "m").test(stdout);
      const names = (isPassed) =>
        scenarios
          .filter((one) => isScored(one) && one.isPassed === isPassed)
          .map(({ name }) => name);
      assert.deepEqual(
        [names(false).toSorted(), names(true).length],
        [unserved.toSorted(), passes],
        stdout,
      );
      for (const name of unscored)
        assert.ok(scenarios.find((one) => one.name === name).isPassed, name);
    });
  }
}

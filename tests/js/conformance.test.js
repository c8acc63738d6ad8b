// The official conformance suite, with all that it requires of each revision.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { MODERN } from "./support/mcp.js";
import { FRAMEWORKS, ROOT, during, start } from "./support/servers.js";

const REVISIONS = {
  [MODERN]: {
    passes: 37,
    unserved: [],
    unscored: ["json-schema-2020-12", "http-header-validation"],
  },
  "2025-11-25": {
    passes: 21,
    // Each of these needs a session. The last checks nothing without one, so it does not count.
    unserved: [
      "logging-set-level",
      "tools-call-with-logging",
      "tools-call-sampling",
      "tools-call-elicitation",
      "elicitation-sep1034-defaults",
      "elicitation-sep1330-enums",
      "resources-subscribe",
      "resources-unsubscribe",
      "server-sse-multiple-streams",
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

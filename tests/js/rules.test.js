// `tests/tests/it/rules.rs` holds the core to the same table.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as rules from "../../runtime-js/src/rules.js";
import table from "../rules.json" with { type: "json" };

for (const [rule, { yes, no }] of Object.entries(table)) {
  test(rule, () => assert.deepEqual([...yes, ...no].filter(new Map(Object.entries(rules)).get(rule)), yes));
}

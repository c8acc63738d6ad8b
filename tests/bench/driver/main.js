import assert from "node:assert/strict";
import { launch, runtimeOnTheWire } from "../../js/support/browser.js";
import { start } from "../../js/support/servers.js";
import { rebuild } from "./build.js";
import { context } from "./context.js";
import { openapi } from "./documents.js";
import { files } from "./files.js";
import { instructions } from "./instructions.js";
import { growth, memory, signedIn, stack, throughput } from "./load.js";
import { search } from "./search.js";
import { median, row, server } from "./workloads.js";

/** The browser runtime's size as it is served, and its time from the first call to 100 registered tools. */
async function runtime() {
  const [program, ...args] = server("axum", "webmcp", 100);
  const [running, browser] = await Promise.all([start(program, args), launch()]);
  const times = [];
  for (let round = 0; round < 9; round += 1) {
    const page = await browser.newPage();
    await page.goto(`${running.url}/agent/runtime.js`);
    const [time, tools] = await page.evaluate(async () => {
      const { registerWebMCP } = await import("/agent/runtime.js");
      const started = performance.now();
      const status = await registerWebMCP().ready;
      return [performance.now() - started, status.tools.length];
    });
    assert.equal(tools, 100);
    times.push(time);
    await page.close();
  }
  const [first, second] = await runtimeOnTheWire(browser, running.url);
  await Promise.all([running.stop(), browser.close()]);
  row("\nBrowser runtime", "first load", "second load", "100 tools");
  row("", `${first.bytes} bytes`, `${second.bytes} bytes`, `${median(times).toFixed(1)} ms`);
}

const parts = {
  instructions,
  throughput,
  stack,
  signedIn,
  files,
  memory,
  growth,
  context,
  openapi,
  search,
  rebuild,
  runtime,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
for (const name of chosen) {
  assert.ok(Object.hasOwn(parts, name), `the parts are ${Object.keys(parts).join(", ")}`);
  await parts[name]();
}

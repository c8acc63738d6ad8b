import { accessSync, constants, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import { ROOT } from "./servers.js";

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const found = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env.CHROMIUM ?? found.find(isProgram);
  if (!path) throw new Error("Chromium is missing: install it, or name it in CHROMIUM");
  return path;
}

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Launches Chromium, with native WebMCP unless other `args` are given. */
export const launch = (args = ["--enable-features=WebMCP"]) =>
  chromium.launch({ executablePath: findChromium(), args, ignoreDefaultArgs: ["--disable-back-forward-cache"] });

/** The names of the tools that the page has registered, sorted. */
export const toolNames = (page) =>
  page.evaluate(async () => (await document.modelContext.getTools()).map((tool) => tool.name).toSorted());

/** Calls a tool as an agent in the page would, and gives the result. */
export const execute = (page, name, input = {}) =>
  page.evaluate(
    async ([wanted, json]) => {
      const tool = (await document.modelContext.getTools()).find((one) => one.name === wanted);
      return JSON.parse(await document.modelContext.executeTool(tool, JSON.parse(json)));
    },
    [name, JSON.stringify(input)],
  );

/** Opens the console, and waits until it has registered the tools. */
export async function openConsole(browser, url, options) {
  const page = await browser.newPage(options);
  await page.goto(url);
  await page.locator("#support.on, #support.off").waitFor();
  return page;
}

/** The bytes of the runtime that is served below `pageUrl`, each file gzipped: those that an import loads, and the rest. */
export async function runtimeSize(browser, pageUrl) {
  const [page, loaded, size] = [await browser.newPage(), [], { atOnce: 0, onDemand: 0 }];
  await page.goto(`${pageUrl}/runtime.js`);
  page.on("request", (request) => loaded.push(request.url()));
  await page.evaluate((url) => import(url).then(() => {}), `${pageUrl}/runtime.js`);
  await page.close();
  for (const name of readdirSync(join(ROOT, "runtime-js/src")).filter((one) => one.endsWith(".js"))) {
    const url = `${pageUrl}/${name}`;
    size[loaded.includes(url) ? "atOnce" : "onDemand"] += gzipSync(await (await fetch(url)).text()).length;
  }
  return size;
}

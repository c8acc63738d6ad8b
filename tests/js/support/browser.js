import { accessSync, constants } from "node:fs";
import { createServer, request } from "node:http";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { listen } from "./servers.js";

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const found = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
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
  chromium.launch({
    executablePath: findChromium(),
    args,
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });

/** The names of the tools that the page has registered, sorted. */
export const toolNames = (page) =>
  page.evaluate(async () =>
    (await document.modelContext.getTools()).map((tool) => tool.name).toSorted(),
  );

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

/**
 * Loads a page that imports the runtime from `app` twice, through a proxy. For each load it gives the statuses
 * of the runtime's files, and the bytes that crossed the wire for them, headers included.
 */
export async function runtimeOnTheWire(browser, app) {
  let load;
  const proxy = createServer((incoming, outgoing) => {
    if (incoming.url === "/")
      return outgoing.setHeader("content-type", "text/html").end('<link rel="icon" href="data:,">');
    const forwarded = request(
      app + incoming.url,
      { headers: incoming.headers, agent: false },
      (answer) => {
        const { socket } = answer;
        load.statuses.push(answer.statusCode);
        answer
          .on("end", () => (load.bytes += socket.bytesRead))
          .pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      },
    );
    return forwarded.end();
  });
  const [{ url, stop }, page, loads] = [await listen(proxy), await browser.newPage(), []];
  for (const _ of ["first", "second"]) {
    load = { statuses: [], bytes: 0 };
    await page.goto(url);
    await page.evaluate(() => import("/agent/runtime.js").then(() => {}));
    loads.push(load);
  }
  await page.close();
  await stop();
  return loads;
}

/** Logs in to the example `sign_in` and presses Allow. Gives the URL that the browser is sent to. */
export async function allowInExample(browser, address, name) {
  const page = await browser.newPage();
  await page.goto(address);
  await page.getByLabel("Name").fill(name);
  await page.getByRole("button", { name: "Log in" }).click();
  const posting = page.waitForResponse(
    (response) => response.request().method() === "POST" && response.url().includes("/oauth/"),
  );
  await page.getByRole("button", { name: "Allow" }).click();
  const location = await (await posting).headerValue("location");
  await page.waitForLoadState();
  await page.close();
  return location;
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = resolve(import.meta.dirname, "../../..");
export const FRAMEWORKS = ["axum", "actix"];
export const BUILT = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug");

/** Starts a program that prints its address, and gives `{url, child, output(), stop()}`. */
export async function start(program, args = [], env = {}) {
  const child = spawn(resolve(BUILT, program), args, {
    env: { ...process.env, PORT: "0", ...env },
  });
  const exited = once(child, "exit");
  let output = "";
  const url = await new Promise((found, failed) => {
    const read = (chunk) => {
      output += chunk;
      const match = /(http:\/\/127\.0\.0\.1:\d+).*\n/.exec(output);
      if (match) found(match[1]);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    exited.then(() => failed(new Error(`${program} did not start:\n${output}`)), failed);
  });
  const stop = () => {
    child.kill("SIGKILL");
    return exited;
  };
  return { url, child, exited, output: () => output, stop };
}

export const fixture = (framework, profile, { port = "0", env } = {}) =>
  start("fixture", [framework, port, ...(profile ? [profile] : [])], env);

/** Starts something that has `stop()` or `close()`, and ends it with the test. */
export async function during(t, starting) {
  const started = await starting;
  t.after(() => (started.stop ?? started.close).call(started));
  return started;
}

/** Starts a Node server on loopback. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

export const getJson = async (url, headers) => (await fetch(url, { headers })).json();

/** Waits until `check` holds. */
export async function until(check) {
  for (let tries = 0; tries < 1000; tries += 1) {
    if (await check()) return;
    await sleep(20);
  }
  throw new Error(`this never held: ${check}`);
}

/** A load balancer that sends each request where `choose` says. */
export const balancer = (choose) =>
  listen(
    createServer((incoming, outgoing) => {
      const { method, headers } = incoming;
      const forwarded = request(choose(headers).url + incoming.url, { method, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
    }),
  );

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Opens a page in a Firefox that looks up no names, and gives `{failed, stop()}`. The page must report by itself. */
export async function openInFirefox(url) {
  const profile = await mkdtemp(join(tmpdir(), "webmcp-firefox-"));
  await writeFile(
    join(profile, "user.js"),
    'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n',
  );
  const options = { stdio: "ignore", env: { ...process.env, HOME: profile } };
  const child = spawn(
    process.env.FIREFOX ?? "firefox",
    ["--headless", "--no-remote", "--profile", profile, url],
    options,
  );
  const exited = once(child, "exit").catch((error) => error);
  const failed = exited.then((cause) =>
    Promise.reject(
      new Error(`Firefox is missing, or has ended: install it, or name it in FIREFOX (${cause})`),
    ),
  );
  async function stop() {
    child.kill();
    await exited;
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  }
  return { failed, stop };
}

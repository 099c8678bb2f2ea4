// Starts the real window under WebKitWebDriver. `npm test -- window` provides the display and the session bus.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { builtProgram, root } from "../../scripts/lib/paths.mjs";
import { close, listen } from "../support/loopback.mjs";
import { Page, until } from "./webdriver.mjs";

assert.ok(
  process.env.XDG_DATA_HOME?.includes("window-home"),
  "Run `npm test -- window`, which keeps off your keychain",
);

export const run = promisify(execFile);
const xdotool = async (...args) => (await run("xdotool", args)).stdout.trim();

/** A data folder of the test's own, with the command and the window that use it. */
export async function createHome(t) {
  const home = await mkdtemp(join(tmpdir(), "dpf-window-"));
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("DPF_"));
  const options = { env: { ...Object.fromEntries(inherited), DPF_HOME: home }, cwd: home };
  const pids = [];
  t.after(async () => {
    for (const pid of pids.filter(isAlive)) process.kill(pid, "SIGKILL");
    await rm(home, { recursive: true, force: true, maxRetries: 3 });
  });
  const dpf = (...args) => run(builtProgram("debug", "dpf"), args, options);
  return {
    home,
    dpf,
    async apply(text) {
      await writeFile(join(home, "definitions.toml"), text);
      await dpf("apply", "definitions.toml");
    },
    async openWindow() {
      const server = createServer();
      const port = await listen(server);
      await close(server);
      const env = { ...options.env, TAURI_WEBVIEW_AUTOMATION: "true" };
      const driver = spawn("WebKitWebDriver", [`--port=${port}`], { ...options, env, stdio: "ignore" });
      pids.push(driver.pid);
      const page = await Page.open(`http://127.0.0.1:${port}`, builtProgram("debug", "dpf-studio"));
      const id = await findWindow("^DPF Studio$");
      // There is no window manager to do this.
      await xdotool("windowfocus", "--sync", id);
      const pid = Number(await xdotool("getwindowpid", id));
      pids.push(pid);
      return { page, id, pid };
    },
  };
}

export function findWindow(title) {
  return until(`a window named ${title}`, () => xdotool("search", "--onlyvisible", "--limit", "1", "--name", title));
}

/** Real key presses, which also reach native dialogs. */
export async function press(id, ...keys) {
  await xdotool("windowfocus", "--sync", id);
  await xdotool("key", "--delay", "80", ...keys);
}

export async function typeInto(id, text) {
  await xdotool("windowfocus", "--sync", id);
  await xdotool("type", text);
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Saves the page to test-results/shots when DPF_SHOTS=1. */
export async function shot(page, name) {
  if (process.env.DPF_SHOTS !== "1") return;
  // The driver gives the last painted frame, which trails the page.
  await sleep(1500);
  const { value } = await (await fetch(`${page.url}/screenshot`)).json();
  await mkdir(join(root, "test-results/shots"), { recursive: true });
  await writeFile(join(root, "test-results/shots", `window-${name}.png`), value, "base64");
}

// npm start: installs what is missing, builds, and opens the window; with no display, runs the demo in the terminal.
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { buildCommand, buildUi, cargo } from "./lib/build.mjs";
import { builtProgram, cache } from "./lib/paths.mjs";
import { main, run } from "./lib/programs.mjs";
import { ensureSystemPackages, packages } from "./lib/system-packages.mjs";

function hasDisplay() {
  return ["win32", "darwin"].includes(process.platform) || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

async function openWindow() {
  await ensureSystemPackages([...packages.compiler, ...packages.webview]);
  await buildUi();
  await cargo(["build", "--release", "--workspace", "--bin", "dpf-studio", "--bin", "dpf"]);
  await run(builtProgram("release", "dpf-studio"), []);
}

async function runDemoInTerminal() {
  const why = "The window cannot open, because there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set).";
  console.log(`${why}\nBuilding the dpf command to run a demo process here instead.\n`);
  const dpf = await buildCommand();
  mkdirSync(cache, { recursive: true });
  const catalog = join(mkdtempSync(join(cache, "demo-")), "catalog.db");
  await run(dpf, ["--catalog", catalog, "init", "--demo"]);
  await run(dpf, ["--catalog", catalog, "run", "nightly"]);
  console.log(`\n${why}\nThe demo ran here instead. To see its history:\n  "${dpf}" --catalog "${catalog}" history`);
}

await main(hasDisplay() ? openWindow : runDemoInTerminal);

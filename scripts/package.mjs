// npm run package: builds a .deb with the window, dpf, their icon, shell completions and the systemd unit.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildUi, cargo } from "./lib/build.mjs";
import { nodeTool } from "./lib/npm.mjs";
import { builtProgram, cache } from "./lib/paths.mjs";
import { capture, main } from "./lib/programs.mjs";
import { ensureSystemPackages, packages } from "./lib/system-packages.mjs";

const COMPLETIONS = {
  bash: "/usr/share/bash-completion/completions/dpf",
  fish: "/usr/share/fish/vendor_completions.d/dpf.fish",
  zsh: "/usr/share/zsh/vendor-completions/_dpf",
};

await main(async () => {
  if (process.platform !== "linux")
    throw new Error("A .deb is built on Linux. Here, `npm start` builds both programs.");
  await ensureSystemPackages([...packages.compiler, ...packages.webview]);
  await buildUi();
  await cargo(["build", "--release", "--workspace", "--bin", "dpf-studio", "--bin", "dpf"]);

  // What is built goes in here; tauri.conf.json lists the files that are in the repository.
  const dpf = builtProgram("release", "dpf");
  /** @type {Record<string, string>} */
  const files = { "/usr/bin/dpf": dpf };
  mkdirSync(cache, { recursive: true });
  for (const [shell, installed] of Object.entries(COMPLETIONS)) {
    const script = join(cache, `completions.${shell}`);
    writeFileSync(script, await capture(dpf, ["completions", shell]));
    files[installed] = script;
  }
  const output = join(dirname(dpf), "bundle/deb");
  rmSync(output, { recursive: true, force: true });
  await nodeTool("tauri", [
    "bundle",
    "--bundles",
    "deb",
    "--config",
    JSON.stringify({ bundle: { linux: { deb: { files } } } }),
  ]);
  const deb = readdirSync(output).find((name) => name.endsWith(".deb")) ?? "";
  console.log(`\nInstall it with:\n  sudo apt install "${join(output, deb)}"`);
});

import { ensureNodeModules, npm } from "./npm.mjs";
import { builtProgram } from "./paths.mjs";
import { findProgram, run } from "./programs.mjs";
import { ensureSystemPackages, packages } from "./system-packages.mjs";

/**
 * @param {string[]} args
 * @param {import("./programs.mjs").RunOptions} [options]
 */
export async function cargo(args, options) {
  if (!findProgram("cargo")) throw new Error("Install Rust (https://rustup.rs): cargo is not on PATH.");
  await run("cargo", args, options);
}

/** The window embeds ui/dist, so this comes before anything that compiles the window. */
export async function buildUi() {
  await ensureNodeModules();
  await npm(["run", "build", "--workspace", "ui"]);
}

/** Builds the release `dpf`, which needs no WebKit, and returns its path. */
export async function buildCommand() {
  await ensureSystemPackages(packages.compiler);
  await cargo(["build", "--release", "--bin", "dpf"]);
  return builtProgram("release", "dpf");
}

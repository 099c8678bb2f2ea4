import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./paths.mjs";
import { run } from "./programs.mjs";

/** @typedef {import("./programs.mjs").RunOptions} RunOptions */

/**
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function npm(args, options) {
  // On Windows npm is a batch file, which only a shell can start.
  return run("npm", args, { shell: process.platform === "win32", ...options });
}

/**
 * Runs a program from node_modules, and never downloads one.
 * @param {string} name
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function nodeTool(name, args, options) {
  return npm(["exec", "--no", "--", name, ...args], options);
}

export async function ensureNodeModules() {
  const installed = lockedPackages("node_modules/.package-lock.json");
  const isCurrent = Object.entries(lockedPackages("package-lock.json")).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
  if (!isCurrent) await npm(["ci", "--include=dev", "--no-audit", "--no-fund"]);
}

/**
 * @param {string} lockFile
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function lockedPackages(lockFile) {
  const path = join(root, lockFile);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {};
}

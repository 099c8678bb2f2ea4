import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Downloads and scratch files. Git ignores the folder, and deleting it is always safe. */
export const cache = join(root, ".cache");

/** @param {string} name */
export function executableName(name) {
  return process.platform === "win32" ? `${name}.exe` : name;
}

/**
 * @param {"debug" | "release"} profile
 * @param {string} name
 */
export function builtProgram(profile, name) {
  return resolve(root, process.env.CARGO_TARGET_DIR ?? "target", profile, executableName(name));
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { executableName, root } from "./paths.mjs";

/** @typedef {import("node:child_process").SpawnOptions & { input?: string }} RunOptions `env` adds to our own. */

/** @type {Set<import("node:child_process").ChildProcess>} */
const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill();
});

/**
 * @param {string} name
 * @param {string[]} [preferredFolders] Searched before PATH.
 */
export function findProgram(name, preferredFolders = []) {
  const folders = [...preferredFolders, ...(process.env.PATH ?? "").split(delimiter).filter(Boolean)];
  return folders.map((folder) => join(folder, executableName(name))).find((path) => existsSync(path));
}

/**
 * Runs a program, by default in the project's root, and returns its output. A failure is thrown with that output.
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 * @returns {Promise<string>}
 */
export async function capture(program, args, { env, input, ...options } = {}) {
  const child = spawn(program, args, { cwd: root, env: { ...process.env, ...env }, ...options });
  let stdout = "";
  let stderr = "";
  child.stdout?.setEncoding("utf8").on("data", (text) => {
    stdout += text;
  });
  child.stderr?.setEncoding("utf8").on("data", (text) => {
    stderr += text;
  });
  // A program that ends without reading its input is judged by its exit code.
  child.stdin?.on("error", () => {}).end(input);
  running.add(child);
  const [code, signal] = await once(child, "close").finally(() => running.delete(child));
  if (code !== 0) {
    const ending = signal ?? `exit code ${code}`;
    throw new Error(`${[basename(program), ...args].join(" ")} ended with ${ending}\n${stdout}${stderr}`.trim());
  }
  return stdout;
}

/**
 * Shows a command, then runs it on our terminal. A failure is thrown.
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export async function run(program, args, options = {}) {
  console.error(`$ ${[basename(program), ...args].join(" ")}`);
  await capture(program, args, { stdio: "inherit", ...options });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Runs a script's body, so that a failure is a message and not a stack trace, and a signal runs the exit handlers.
 * @param {() => Promise<void>} body
 */
export async function main(body) {
  process.on("SIGINT", () => process.exit(130));
  process.on("SIGTERM", () => process.exit(143));
  try {
    await body();
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}

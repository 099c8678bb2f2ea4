// What the starter of a throwaway cluster and its watchdog both need.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { capture, findProgram } from "../../scripts/lib/programs.mjs";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

/**
 * Debian keeps the server off PATH, and its `psql` on PATH is a slow wrapper script.
 * @param {string} name
 */
export function findPostgresProgram(name) {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a));
  return findProgram(
    name,
    newestFirst.map((version) => join(DEBIAN_VERSIONS, version, "bin")),
  );
}

/** @param {string} name */
export function postgresProgram(name) {
  const path = findPostgresProgram(name);
  if (!path) throw new Error(`Install PostgreSQL: ${name} is not on PATH or under ${DEBIAN_VERSIONS}.`);
  return path;
}

/** PostgreSQL refuses to run as root. */
export function clusterOwner() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (/** @type {string} */ flag) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/**
 * @param {string} folder
 * @param {"initdb" | "pg_ctl"} name
 * @param {string[]} args
 * @param {import("../../scripts/lib/programs.mjs").RunOptions} [options]
 */
export async function runOnCluster(folder, name, args, options) {
  await capture(postgresProgram(name), ["--pgdata=data", ...args], { cwd: folder, ...clusterOwner(), ...options });
}

/** @param {string} folder */
export async function removeCluster(folder) {
  if (existsSync(join(folder, "data", "postmaster.pid"))) {
    await runOnCluster(folder, "pg_ctl", ["stop", "--mode=immediate"]);
  }
  await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}

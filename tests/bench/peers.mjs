// Other tools that do a workload's job. They are timed when the Python that DPF_BENCH_PYTHON names has them.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { python } from "../../scripts/lib/system-packages.mjs";

/** @typedef {import("./workload.mjs").Contender} Contender */

const interpreter = process.env.DPF_BENCH_PYTHON ?? python;

export const DBOS = { label: "DBOS", probe: "import dbos", script: "dbos_steps.py" };
export const DUCKDB = {
  label: "DuckDB",
  probe: "import duckdb; duckdb.execute('set autoinstall_known_extensions = false; load postgres')",
  script: "duckdb_load.py",
};

/**
 * @param {typeof DBOS} peer
 * @param {string[]} args
 * @param {Pick<Contender, "reset" | "verify">} checks
 * @returns {Contender[]} None, if it is not installed.
 */
export function ifInstalled({ label, probe, script }, args, checks) {
  if (spawnSync(interpreter, ["-c", probe], { stdio: "ignore" }).status !== 0) return [];
  const path = fileURLToPath(new URL(`peers/${script}`, import.meta.url));
  return [{ ...checks, label, command: [interpreter, path, ...args] }];
}

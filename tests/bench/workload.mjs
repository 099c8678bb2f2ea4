// What a file in workloads/ exports by default (a `Workload[]`), and the helpers it is given.
import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cache, executableName } from "../../scripts/lib/paths.mjs";
import { capture } from "../../scripts/lib/programs.mjs";
import { ensureSystemPackages, packages, python } from "../../scripts/lib/system-packages.mjs";
import { postgresProgram } from "../support/postgres-cluster.mjs";

/**
 * @typedef {object} Workload
 * @property {string} name `npm run bench -- TEXT` runs those whose name contains the text.
 * @property {number} targetRatio The most our time may be, as a multiple of the baseline's.
 * @property {number} [targetMegabytes] The most memory we may use.
 * @property {import("../../scripts/lib/system-packages.mjs").SystemPackage[]} [needs]
 * @property {() => string | undefined} [whySkipped]
 * @property {(bench: Bench) => Promise<{ ours: Contender, baseline: Contender, others?: Contender[] }>} prepare
 *   Runs once, untimed. `others` are peers and limits, which are shown and have no target.
 */

/**
 * A table of timings that have no baseline.
 * @typedef {Pick<Workload, "name" | "needs" | "whySkipped"> & { run: (bench: Bench) => Promise<string[][]> }} Survey
 */

/**
 * @typedef {object} Contender
 * @property {string} label
 * @property {() => Promise<unknown>} [reset] Runs before each run, untimed.
 * @property {Command} command The one process that is timed. It starts in the workload's folder.
 * @property {(output: string) => Promise<void>} verify Runs after each run, untimed; throws if the work was not done.
 */

/** @typedef {[program: string, ...args: string[]]} Command */
/** @typedef {ReturnType<typeof createBench>} Bench */

/**
 * @param {{ folder: string, dpf: string, postgresUrl: string }} setting
 */
export function createBench({ folder, dpf, postgresUrl }) {
  /**
   * Writes a file into the workload's folder, and returns its path.
   * @param {string} name
   * @param {Parameters<typeof writeFile>[1]} content Text, or a generator of it for a large file.
   */
  async function write(name, content) {
    await writeFile(join(folder, name), content);
    return join(folder, name);
  }

  /** Makes an empty PostgreSQL database. */
  async function createDatabase() {
    const name = `bench_${randomUUID().replaceAll("-", "")}`;
    await database(postgresUrl).query(`create database ${name}`);
    const url = new URL(postgresUrl);
    url.pathname = name;
    return database(url.href);
  }

  /**
   * Makes a catalog that holds the given definitions.
   * @param {"postgres" | "sqlite"} kind
   * @param {string} definitions As TOML. Relative paths start at the workload's folder.
   */
  async function createCatalog(kind, definitions) {
    const location = kind === "postgres" ? (await createDatabase()).url : join(folder, `${randomUUID()}.db`);
    /** @type {(...args: string[]) => Command} */
    const command = (...args) => [dpf, "--catalog", location, ...args];
    /** @type {(...args: string[]) => Promise<string>} */
    const call = (...args) => execute(command(...args));
    await call("init");
    await call("apply", await write("definitions.toml", definitions));
    /** @returns {Promise<{ status: string, steps: { status: string, rows: Record<string, number | null> }[] }>} */
    async function lastRun() {
      const [{ run }] = JSON.parse(await call("history", "--limit", "1", "--json"));
      return JSON.parse(await call("show", String(run), "--json"));
    }
    return { location, command, call, lastRun };
  }

  return { folder, dpf, write, createDatabase, createCatalog, pythonWith };
}

/** @param {Command} command */
function execute([program, ...args]) {
  return capture(program, args);
}

/** @param {string} url */
function database(url) {
  /** @type {(...args: string[]) => Command} */
  const psql = (...args) => [postgresProgram("psql"), "-X", "--quiet", "--set=ON_ERROR_STOP=1", "-d", url, ...args];
  /** Returns one line for each row, with `|` between values. */
  const query = async (/** @type {string} */ sql) =>
    (await execute(psql("--no-align", "--tuples-only", "--command", sql))).trim();
  return { url, psql, query };
}

/**
 * Returns the Python of a cached virtual environment that holds these packages.
 * @param {string[]} requirements Pinned, such as "XlsxWriter==3.2.9".
 */
async function pythonWith(...requirements) {
  const folder = join(cache, `venv-${createHash("sha256").update(requirements.join(" ")).digest("hex").slice(0, 12)}`);
  const interpreter = join(folder, process.platform === "win32" ? "Scripts" : "bin", executableName("python"));
  const finished = join(folder, "installed.txt");
  if (!existsSync(finished)) {
    await ensureSystemPackages(packages.venv);
    await capture(python, ["-m", "venv", "--clear", folder]);
    await capture(interpreter, ["-m", "pip", "install", ...requirements]);
    await writeFile(finished, requirements.join("\n"));
  }
  return interpreter;
}

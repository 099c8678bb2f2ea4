// File loads against each database's own tool, into the same table. Ours also checks each value and keeps its ledger.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { capture } from "../../../scripts/lib/programs.mjs";
import { providing } from "../../../scripts/lib/system-packages.mjs";
import { DUCKDB, ifInstalled } from "../peers.mjs";

/** @typedef {import("../workload.mjs").Bench} Bench */
/** @typedef {import("../workload.mjs").Command} Command */
/** @typedef {import("../workload.mjs").Contender} Contender */
/** @typedef {Required<Pick<Contender, "reset" | "verify">>} Checks */

/**
 * @typedef {object} Target
 * @property {string} url
 * @property {string} label The database's own tool.
 * @property {(type: string) => string} spell Its name for a PostgreSQL type.
 * @property {(sql: string) => Promise<string>} query
 * @property {(files: string[]) => Promise<Command>} loader
 * @property {(file: string, checks: Checks) => Promise<Contender[]>} [others]
 */

const CITIES = ["Lisbon", "Rotterdam", "Manchester", "Graz", "Toulouse", "Gothenburg", "Turin"];
const pad = (/** @type {number} */ number) => String(number).padStart(2, "0");
const day = (/** @type {number} */ n) => `${2000 + (n % 27)}-${pad(1 + (n % 12))}-${pad(1 + (n % 28))}`;

/** @type {[type: string, value: (row: number) => string | number][]} */
const COLUMNS = [
  ["integer", (n) => n],
  ["bigint", (n) => (n * 7919) % 1_000_003],
  ["varchar(40)", (n) => `Customer ${(n * 31) % 99_991}`],
  ["varchar(20)", (n) => CITIES[n % CITIES.length] ?? ""],
  ["date", day],
  ["timestamp", (n) => `${day(n * 3)} ${pad(n % 24)}:${pad(n % 60)}:${pad((n * 7) % 60)}`],
  ["decimal(12,2)", (n) => `${(n * 13) % 100_000}.${pad(n % 100)}`],
  ["double precision", (n) => ((n * 17) % 100_000) / 1000],
  ["integer", (n) => n % 1000],
  ["varchar(40)", (n) => (n % 10 === 0 ? "" : `Order ref ${(n * 2_654_435_761) % 4_294_967_296}`)],
];

/**
 * @param {typeof COLUMNS} columns
 * @param {number} first
 * @param {number} count
 */
function* csv(columns, first, count) {
  let text = `${columns.map((_, index) => `c${index}`).join(",")}\n`;
  for (let row = first; row < first + count; row += 1) {
    text += `${columns.map(([, value]) => value(row)).join(",")}\n`;
    if (text.length > 1 << 20) {
      yield text;
      text = "";
    }
  }
  yield text;
}

/** @type {(bench: Bench) => Promise<Target>} */
async function postgres(bench) {
  const { url, psql, query } = await bench.createDatabase();
  const copy = (/** @type {string} */ file) => `\\copy loaded from '${file}' csv header\n`;
  const loader = async (/** @type {string[]} */ files) =>
    psql("--file", await bench.write("copy.sql", files.map(copy)));
  /** @type {NonNullable<Target["others"]>} */
  async function others(file, checks) {
    // The limit: the server taking rows that someone has already converted.
    const ready = join(bench.folder, "ready.bin");
    await checks.reset();
    await query(copy(join(bench.folder, file)));
    await query(`\\copy loaded to '${ready}' binary`);
    const limit = {
      ...checks,
      label: "binary COPY alone",
      command: psql("-c", `\\copy loaded from '${ready}' binary`),
    };
    return [limit, ...ifInstalled(DUCKDB, [url, file], checks)];
  }
  return { url, label: "\\copy", spell: (type) => type, query, loader, others };
}

/** @type {(bench: Bench) => Promise<Target>} */
async function sqlite(bench) {
  const path = join(bench.folder, "target.db");
  return {
    url: `sqlite:${path}`,
    label: ".import",
    spell: (type) => type,
    query: async (sql) => (await capture("sqlite3", ["-bail", path, sql])).trim(),
    loader: async (files) => [
      "sqlite3",
      "-bail",
      path,
      ...files.map((file) => `.import --csv --skip 1 ${file} loaded`),
    ],
  };
}

/** @type {(bench: Bench) => Promise<Target>} */
async function sqlServer() {
  const url = new URL(process.env.DPF_TEST_SQLSERVER ?? "");
  const password = process.env.DPF_TEST_SQLSERVER_PASSWORD ?? "";
  process.env.DPF_PASSWORD_TARGET = password;
  const server = ["-S", `${url.hostname}:${url.port || 1433}`, "-U", url.username, "-P", password];
  /** @type {(database: string, sql: string) => string} */
  const execute = (database, sql) =>
    execFileSync("bsqldb", [...server, "-D", database, "-q", "-t", "|"], { input: `${sql}\ngo\n`, encoding: "utf8" });
  const name = `bench_${randomUUID().slice(0, 8)}`;
  execute("master", `create database ${name}`);
  process.once("exit", () => execute("master", `drop database ${name}`));
  url.pathname = name;
  // On Babelfish, freebcp garbles decimals.
  const decimal = execute(name, "select cast(@@version as varchar(9))").includes("Babelfish") ? "float" : undefined;
  const format = ["-c", "-t", ",", "-F", "2", "-b", "1000000"];
  return {
    url: url.href,
    label: "freebcp",
    spell: (type) =>
      ({ timestamp: "datetime2(0)", "double precision": "float", "decimal(12,2)": decimal })[type] ?? type,
    query: async (sql) => execute(name, sql).trim(),
    loader: async ([file = ""]) => ["freebcp", "loaded", "in", file, ...server, "-D", name, ...format],
  };
}

/**
 * @param {{ name: string, targetRatio: number, files?: number, rows: number, columns?: typeof COLUMNS }} shape
 * @param {(bench: Bench) => Promise<Target>} connect
 * @returns {import("../workload.mjs").Workload}
 */
function fileWorkload({ name, targetRatio, files = 1, rows, columns = COLUMNS }, connect) {
  return {
    name,
    targetRatio,
    targetMegabytes: 64,
    async prepare(bench) {
      const target = await connect(bench);
      await mkdir(join(bench.folder, "inbox"));
      const names = Array.from({ length: files }, (_, index) => `inbox/${1000 + index}.csv`);
      for (const [index, file] of names.entries()) {
        // Dated back, or the step would wait for them to settle.
        await utimes(await bench.write(file, csv(columns, index * rows, rows)), 1, 1);
      }
      const catalog = await bench.createCatalog(
        "sqlite",
        `[[connection]]\nname = "target"\nurl = '${target.url}'\n[[process]]\nname = "files"\nconnection = "target"\n` +
          `[[process.step]]\nname = "load"\nkind = "file"\npattern = "inbox/*.csv"\ntable = "loaded"\n`,
      );
      const declared = columns.map(([type], index) => `c${index} ${target.spell(type)}`).join(", ");
      const reset = () =>
        target.query(
          `drop table if exists loaded; drop table if exists dpf_file_ledger; create table loaded (${declared})`,
        );
      const total = files * rows;
      async function verify() {
        assert.equal(
          await target.query("select count(*), sum(cast(c0 as bigint)) from loaded"),
          `${total}|${(total * (total - 1)) / 2}`,
        );
      }
      return {
        others: files === 1 ? await target.others?.(names[0] ?? "", { reset, verify }) : [],
        ours: { label: "dpf", reset, command: catalog.command("run", "files"), verify },
        baseline: { label: target.label, reset, command: await target.loader(names), verify },
      };
    },
  };
}

const WIDE = Array.from({ length: 20 }, () => COLUMNS).flat();

export default [
  fileWorkload({ name: "file-postgres", targetRatio: 0.6, rows: 1_000_000 }, postgres),
  {
    ...fileWorkload({ name: "file-sqlite", targetRatio: 0.8, rows: 1_000_000 }, sqlite),
    needs: [providing("sqlite3", "sqlite3")],
  },
  {
    ...fileWorkload({ name: "file-tds", targetRatio: 1, rows: 1_000_000 }, sqlServer),
    needs: [providing("freetds-bin", "freebcp")],
    whySkipped: () => (process.env.DPF_TEST_SQLSERVER ? undefined : "DPF_TEST_SQLSERVER is not set"),
  },
  fileWorkload({ name: "file-200-columns", targetRatio: 0.6, rows: 50_000, columns: WIDE }, postgres),
  // psql keeps no ledger and no log, which are most of the work for a small file.
  fileWorkload({ name: "file-1000-small", targetRatio: 5, files: 1000, rows: 100 }, postgres),
];

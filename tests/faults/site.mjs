// A catalog and a warehouse in a folder of their own, and the command that works on them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { builtProgram } from "../../scripts/lib/paths.mjs";
import { capture } from "../../scripts/lib/programs.mjs";
import { startPostgres } from "../support/postgres.mjs";
import { psql } from "../support/scratch-database.mjs";

const DPF = builtProgram("debug", "dpf");
const rowsOf = (text) => text.split("\n").flatMap((line) => (line ? [line.split("|")] : []));

function sqliteDatabase(path) {
  const run = (sql) => capture("sqlite3", ["-bail", "-cmd", ".timeout 30000", path], { input: sql });
  return { url: `sqlite:${path}`, rows: async (sql) => rowsOf(await run(sql)) };
}

async function postgresDatabase(server, name) {
  await psql(server.url, `create database ${name}`);
  const url = server.url.replace("/postgres?", `/${name}?`);
  return { url, rows: async (sql) => rowsOf(await psql(url, sql)) };
}

/** On PostgreSQL the site has a cluster of its own, so that a test may restart it. */
export async function createSite(t, dialect) {
  const folder = await mkdtemp(join(tmpdir(), "dpf-faults-"));
  const server = dialect === "postgres" ? await startPostgres({ fsync: false }) : undefined;
  const children = new Set();
  t.after(async () => {
    for (const child of children) child.kill("SIGKILL");
    await server?.stop();
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  const open = (name) => (server ? postgresDatabase(server, name) : sqliteDatabase(join(folder, `${name}.db`)));
  const [catalog, dw] = [await open("catalog"), await open("dw")];
  const env = { ...process.env, DPF_HOME: join(folder, "home"), DPF_CATALOG: catalog.url };

  /** `ended` gives its exit code and all that it printed. */
  function launch(program, args) {
    const child = spawn(program, args, { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] });
    children.add(child);
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const ended = once(child, "close").then(([code]) => {
      children.delete(child);
      return { code, output };
    });
    return { ended, stop: (signal) => child.kill(signal) };
  }

  const start = (...args) => launch(DPF, args);
  /** Runs a shell script, in which `dpf` is ours, through a wrapper such as `unshare`. */
  const shell = (script, ...wrapper) =>
    launch("env", [...wrapper, "sh", "-c", `dpf() { "$0" "$@"; }; ${script}`, DPF]).ended;

  async function dpf(...args) {
    const { code, output } = await start(...args).ended;
    if (code !== 0) throw new Error(`dpf ${args.join(" ")} ended with ${code}\n${output}`);
    return output;
  }

  async function apply(definitions) {
    await writeFile(join(folder, "definitions.toml"), definitions);
    await dpf("apply", "definitions.toml");
  }

  await dpf("init", "--environment", "production");
  await apply(`[[connection]]\nname = "dw"\nurl = '${dw.url}'`);
  return { folder, server, catalog, dw, start, shell, dpf, apply };
}

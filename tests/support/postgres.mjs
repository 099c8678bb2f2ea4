import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFile, chown, mkdtemp, readFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { close, listen } from "./loopback.mjs";
import { clusterOwner, runOnCluster } from "./postgres-cluster.mjs";

/**
 * @typedef {object} Postgres
 * @property {string} url The superuser's URL for the database `postgres`.
 * @property {() => Promise<void>} stop Stops the server and deletes its data.
 * @property {() => Promise<void>} restart Breaks every connection; keeps the data and the port.
 */

/**
 * Starts a throwaway cluster on a free loopback port. It goes away with this process, even without `stop`.
 * @param {{ fsync?: boolean, timeZone?: string }} [options]
 * @returns {Promise<Postgres>}
 */
export async function startPostgres({ fsync = true, timeZone = "UTC" } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "dpf-postgres-"));
  const stop = startWatchdog(folder);
  try {
    const owner = clusterOwner();
    if (owner) await chown(folder, owner.uid, owner.gid);
    const locale = process.platform === "linux" ? "--locale=C.UTF-8" : "--no-locale";
    const flags = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync", locale];
    await runOnCluster(folder, "initdb", flags);
    const port = await freePort();
    const settings = [
      "listen_addresses = '127.0.0.1'",
      `port = ${port}`,
      "unix_socket_directories = ''",
      "max_connections = 300",
      `fsync = ${fsync}`,
      `timezone = '${timeZone}'`,
    ];
    await appendFile(join(folder, "data", "postgresql.conf"), `${settings.join("\n")}\n`);
    await launch(folder, "start");
    const url = `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`;
    return { url, stop, restart: () => launch(folder, "restart") };
  } catch (error) {
    await stop();
    throw error;
  }
}

/**
 * @param {string} folder
 * @param {"start" | "restart"} action
 */
async function launch(folder, action) {
  try {
    // On Windows the server would inherit our pipes and hold them open.
    await runOnCluster(folder, "pg_ctl", [action, "--log=server.log"], { stdio: "ignore" });
  } catch (cause) {
    const log = await readFile(join(folder, "server.log"), "utf8").catch(() => "It wrote no log.");
    throw new Error(`PostgreSQL did not ${action}.\n${log}`, { cause });
  }
}

/**
 * @param {string} folder
 * @returns {() => Promise<void>} Has the watchdog remove the cluster now.
 */
function startWatchdog(folder) {
  const script = fileURLToPath(new URL("postgres-watchdog.mjs", import.meta.url));
  const watchdog = spawn(process.execPath, [script, folder], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  const exited = once(watchdog, "exit");
  watchdog.unref();
  return async () => {
    watchdog.ref();
    watchdog.stdin.end();
    const [code] = await exited;
    if (code !== 0) throw new Error(`Could not remove the PostgreSQL cluster in ${folder}.`);
  };
}

async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await close(server);
  return port;
}

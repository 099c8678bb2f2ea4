import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { startPostgres } from "../support/postgres.mjs";
import { psql } from "../support/scratch-database.mjs";
import { until } from "./webdriver.mjs";
import { createHome, run, shot } from "./window.mjs";

const PASSWORD = "correct horse";

/** It replaces the locked one that an earlier test's window may have started on the tests' own bus. */
async function startKeyring(t) {
  const daemon = spawn("gnome-keyring-daemon", ["--foreground", "--replace", "--unlock", "--components=secrets"]);
  t.after(() => daemon.kill());
  daemon.stdin.end("keyring password");
  const ask = ["--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetConnectionUnixProcessID"];
  const owner = async () => (await run("dbus-send", [...ask, "string:org.freedesktop.secrets"])).stdout.trim();
  await until("the keyring", async () => (await owner()).endsWith(` ${daemon.pid}`));
}

/** A server of its own, since the shared one lets everybody in. */
async function startServerThatChecksPasswords(t) {
  const { url, stop } = await startPostgres({ fsync: false });
  t.after(stop);
  await psql(url, `create role etl login password '${PASSWORD}'`);
  await writeFile(await psql(url, "show hba_file"), "host all etl all scram-sha-256\nhost all postgres all trust\n");
  await psql(url, "select pg_reload_conf()");
  return url.replace("postgres@", "etl@");
}

const definitions = (url) => `
  [[connection]]
  name = "dw"
  url = "${url}"
  [[process]]
  name = "ping"
  connection = "dw"
  [[process.step]]
  name = "one"
  kind = "sql"
  sql = "select 1"`;

test("a password goes to the keychain and serves the command, but not for another host", async (t) => {
  await startKeyring(t);
  const url = await startServerThatChecksPasswords(t);
  const { home, dpf, apply, openWindow } = await createHome(t);
  const isTurnedAway = () =>
    assert.rejects(dpf("run", "ping"), ({ stdout, stderr }) => /No password was found/.test(stdout + stderr));
  await dpf("init");
  await apply(definitions(url));
  await isTurnedAway();

  const { page } = await openWindow();
  await page.click("Settings");
  await page.click("Edit");
  await page.fill("Password", "wrong");
  await page.click("Test");
  await page.see("password authentication failed");
  await page.fill("Password", PASSWORD);
  await page.click("Test");
  await page.see("Connected to PostgreSQL");
  await shot(page, "connection");
  await page.click("Save");
  await page.see("Password: In the keychain");
  await dpf("run", "ping");

  // The same server under another name, so that a leaked password would let it in.
  await apply(definitions(url.replace("127.0.0.1", "localhost")));
  await isTurnedAway();
  for (const name of await readdir(home)) {
    if (/\.(db|db-wal|json)$/.test(name)) assert.ok(!(await readFile(join(home, name))).includes(PASSWORD), name);
  }

  await apply(definitions(url));
  await page.see("Password: In the keychain");
  await page.click("Edit");
  await page.click("forget it");
  await page.click("Forget");
  await page.see("Password: None stored");
  await isTurnedAway();
});

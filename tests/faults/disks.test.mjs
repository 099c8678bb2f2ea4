// Real full disks and read-only folders: small file systems that exist only for one command.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { createSite } from "./site.mjs";

const PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"];
const canMount = spawnSync("env", [...PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;
const options = { skip: canMount ? false : "this system allows no private mounts" };

const FILL = "head -c 64M /dev/zero > disk/filler 2> /dev/null";
const FREE_SPACE = /Free some (disk )?space/;
const ALLOW_WRITING = /may write/;
const REPORT = `[[report]]\ncode = "R"\nname = "R"\nconnection = "dw"\nfolder = "disk"\n[[report.sheet]]\nname = "S"\nsql = "select 1 as n"`;
const loader = (connection, archive) => `[[process]]\nname = "p"\nconnection = "${connection}"
[[process.step]]\nname = "load"\nkind = "file"\npattern = "inbox/*.csv"\ntable = "t"\narchive = "${archive}"\nsettle = "0s"`;

async function siteWithDisk(t) {
  const site = await createSite(t, "sqlite");
  for (const name of ["disk", "inbox"]) await mkdir(join(site.folder, name));
  await site.dw.rows("create table t (n int)");
  await writeFile(join(site.folder, "inbox/a.csv"), `n\n${"1234567\n".repeat(50_000)}`);
  const onDisk = (mode, script) =>
    site.shell(`mount -t tmpfs -o size=4M,${mode} none disk; ${script}`, ...PRIVATE_MOUNTS);
  return { ...site, onDisk };
}

function assertFails({ code, output }, advice) {
  assert.equal(code, 1, output);
  assert.match(output, advice);
}

test("a catalog on a full or read-only disk starts nothing, and says why", options, async (t) => {
  const site = await siteWithDisk(t);
  await site.apply(loader("dw", "archive"));
  const run = "dpf --catalog disk/catalog.db run p";
  assertFails(await site.onDisk("rw", `cp catalog.db* disk; ${FILL}; ${run}`), FREE_SPACE);
  assertFails(await site.onDisk("rw", `cp catalog.db* disk; mount -o remount,ro disk; ${run}`), ALLOW_WRITING);
  assert.deepEqual(await site.dw.rows("select count(*) from t"), [["0"]]);
});

test("a load into a full disk keeps its file", options, async (t) => {
  const site = await siteWithDisk(t);
  await site.apply(`[[connection]]\nname = "small"\nurl = "sqlite:disk/dw.db"\n${loader("small", "archive")}`);
  assertFails(await site.onDisk("rw", `cp dw.db disk; ${FILL}; truncate -s -100K disk/filler; dpf run p`), FREE_SPACE);
  assert.deepEqual(await readdir(join(site.folder, "inbox")), ["a.csv"]);
});

test("a file that cannot be archived fails the step, and loads only once", options, async (t) => {
  const site = await siteWithDisk(t);
  await site.apply(loader("dw", "disk"));
  assertFails(await site.onDisk("ro", "dpf run p"), ALLOW_WRITING);
  assertFails(await site.onDisk("rw", `${FILL}; dpf run p`), FREE_SPACE);
  await site.dpf("run", "p");
  assert.deepEqual(await site.dw.rows("select count(*) from t"), [["50000"]]);
  assert.deepEqual(await readdir(join(site.folder, "disk")), ["a.csv"]);
});

test("a report or an export that cannot be written fails, and leaves no part of a file", options, async (t) => {
  const site = await siteWithDisk(t);
  await site.apply(REPORT);
  assertFails(await site.onDisk("ro", "dpf report run R"), ALLOW_WRITING);
  const full = await site.onDisk("rw", `${FILL}; dpf report run R; code=$?; echo left: $(ls -A disk); exit $code`);
  assertFails(full, FREE_SPACE);
  assert.match(full.output, /left: filler\n/);
  assertFails(await site.onDisk("rw", `${FILL}; dpf export > disk/all.toml`), FREE_SPACE);
});

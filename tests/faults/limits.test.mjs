// Input past a stated limit is refused by a program that has far less memory than the input needs.
import assert from "node:assert/strict";
import { mkdir, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { capture } from "../../scripts/lib/programs.mjs";
import { python } from "../../scripts/lib/system-packages.mjs";
import { createSite } from "./site.mjs";

const capped = (site, command) => site.shell(`ulimit -d 200000; dpf ${command}`);
const oneStep = (settings) => `[[process]]\nname = "p"\nconnection = "dw"\n[[process.step]]\nname = "s"\n${settings}`;

async function loading(t, name) {
  const site = await createSite(t, "sqlite");
  await mkdir(join(site.folder, "inbox"));
  await site.dw.rows("create table t (word text)");
  await site.apply(oneStep(`kind = "file"\npattern = "inbox/*"\ntable = "t"\nsettle = "0s"`));
  return [site, join(site.folder, "inbox", name)];
}

function assertEnds({ code, output }, expected, words) {
  assert.equal(code, expected, output.slice(-2000));
  assert.match(output, words);
}

test("a field of a gigabyte", async (t) => {
  const [site, path] = await loading(t, "a.csv");
  await writeFile(path, `word\n"${"x".repeat(100_000)}`);
  await truncate(path, 1 << 30);
  assertEnds(await capped(site, "run p"), 1, /line 2: A row can have at most \d+ MB/);
});

test("a small workbook that unpacks to hundreds of megabytes", async (t) => {
  const [site, path] = await loading(t, "a.xlsx");
  const pack = `import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
    book.writestr("[Content_Types].xml", "")
    book.writestr("xl/sharedStrings.xml", bytes(300 << 20))`;
  await capture(python, ["-c", pack, path]);
  assertEnds(await capped(site, "run p"), 1, /shared text and styles can have at most \d+ MB/);
});

test("a definition file that is nested too deeply, or too large", async (t) => {
  const site = await createSite(t, "sqlite");
  const path = join(site.folder, "bad.toml");
  await writeFile(path, `[[process]]\nname = ${"[".repeat(200_000)}`);
  assertEnds(await capped(site, "apply bad.toml"), 2, /bad\.toml:2/);
  await truncate(path, 1 << 30);
  assertEnds(await capped(site, "apply bad.toml"), 2, /\d+ MB/);
});

test("half a gigabyte of messages from one step", async (t) => {
  const site = await createSite(t, "postgres");
  const flood = "do $$ begin for n in 1..25000 loop raise notice '%', repeat('x', 20000); end loop; end $$";
  await site.apply(oneStep(`kind = "sql"\nsql = "${flood}"`));
  assertEnds(await capped(site, "run p 2> /dev/null"), 0, /success/);
  const [[kept]] = await site.catalog.rows("select count(*) from ProcessLog_Message");
  assert.ok(kept > 0 && kept < 25_000, `${kept} messages were kept`);
});

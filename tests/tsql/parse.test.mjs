import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { sqlFiles, syntaxErrors } from "./syntax.mjs";
import { whyParserIsUnavailable } from "./tools.mjs";

const inCi = process.env.CI === "true";
const skip = !inCi && whyParserIsUnavailable();
const generated = process.env.DPF_TEST_TSQL_DIR;

const GOOD = `SET QUOTED_IDENTIFIER ON;
GO
CREATE PROCEDURE dbo.load_orders @day date, @rows int = NULL OUTPUT
AS
BEGIN
  BEGIN TRY
    DROP TABLE IF EXISTS #orders;
    INSERT INTO mart.orders (id, note) SELECT id, N'Grüße' FROM stage.orders WHERE placed = @day;
    SET @rows = @@ROWCOUNT;
  END TRY
  BEGIN CATCH
    THROW;
  END CATCH
END
GO
`;

const BROKEN = {
  "semicolon before AS": GOOD.replace("OUTPUT\n", "OUTPUT;\n"),
  "no END TRY": GOOD.replace("END TRY", ""),
  "unclosed string": GOOD.replace("N'Grüße'", "N'Grüße"),
  "trailing comma": GOOD.replace("(id, note)", "(id, note,)"),
  "PostgreSQL's LIMIT": GOOD.replace("= @day;", "= @day LIMIT 1;"),
  "procedure not first in its batch": GOOD.replace("GO\n", ""),
  "syntax newer than 2016": GOOD.replace("DROP TABLE IF EXISTS #orders", "CREATE TABLE people (id int) AS NODE"),
};

function folderOf(context, scripts) {
  const folder = mkdtempSync(join(tmpdir(), "dpf-tsql-"));
  context.after(() => rmSync(folder, { recursive: true }));
  for (const [name, sql] of Object.entries(scripts)) writeFileSync(join(folder, `${name}.sql`), sql);
  return folder;
}

function parse(path) {
  const command = fileURLToPath(new URL("parse.mjs", import.meta.url));
  return spawnSync(process.execPath, [command, path], { encoding: "utf8" });
}

test("a good procedure is accepted", { skip }, (context) => {
  const { status, stdout, stderr } = parse(folderOf(context, { good: GOOD }));
  assert.equal(status, 0, stdout + stderr);
  assert.equal(stdout, "");
});

test("every broken procedure is rejected", { skip }, async (context) => {
  const files = sqlFiles(folderOf(context, BROKEN));
  const rejected = new Set((await syntaxErrors(files)).map(({ file }) => file));
  assert.deepEqual([...rejected], files);
});

test("an error is printed with its file and line", { skip }, (context) => {
  const file = join(folderOf(context, { größe: BROKEN["trailing comma"] }), "größe.sql");
  const { status, stdout } = parse(file);
  assert.equal(status, 1);
  assert.ok(stdout.startsWith(`${file}:8:Incorrect syntax`), stdout);
});

test("a folder without scripts is a failure", (context) => {
  const { status, stderr } = parse(folderOf(context, {}));
  assert.equal(status, 1);
  assert.match(stderr, /has no \.sql file/);
});

const skipGenerated = skip || (!inCi && !generated && "DPF_TEST_TSQL_DIR is not set");

test("all shipped and generated T-SQL is accepted", { skip: skipGenerated }, (context) => {
  assert.ok(generated && existsSync(generated), "The scenario suite writes the T-SQL: run `npm test -- rust tsql`.");
  const { status, stdout, stderr } = parse(generated);
  assert.equal(status, 0, stdout + stderr);
  context.diagnostic(stderr.trim());
});

import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, expectAccessible, test } from "./fixtures";

const DEFINITIONS = `
[[connection]]
name = "dw"
url = "sqlserver://etl@127.0.0.1:1/dw"
[[connection]]
name = "local"
url = "sqlite:home.db"

[[process]]
name = "sales"
connection = "dw"
step = [{ name = "stage", kind = "sql", sql = "select 1" }, { name = "load orders", kind = "sql", sql = "select 1" }]

[[process]]
name = "local"
connection = "local"
step = [{ name = "load", kind = "sql", sql = "select 1" }]
`;

// Only T-SQL writes this table, so a process in a second catalog stands in for spERROR_LOG.
function errorLogWriter(catalog: string): string {
  return `
[[connection]]
name = "shown"
url = ${JSON.stringify(`sqlite:${catalog}`)}
[[process]]
name = "write"
connection = "shown"
[[process.step]]
name = "insert"
kind = "sql"
sql = """insert into Error_Log (ProcessLog_ID, Step_Num, Logged_At, Program, Section, Error_Number, Error_Message, Error_Line)
values (1, 1, '2027-01-02 03:04:05', 'load_orders', 'merge', 547, 'The INSERT conflicted with FK_Orders_Customer', 41)"""
`;
}

test.beforeEach(async ({ dpf, home }) => {
  await dpf(["init"]);
  await writeFile(path.join(home, "defs.toml"), DEFINITIONS);
  await writeFile(path.join(home, "home.db"), "");
  await dpf(["apply", "defs.toml"]);
});

test("the install script is shown and saved as the command prints it", async ({ page, dpf, home, queuePath, shot }) => {
  await page.goto("/#/settings?section=sql-server");
  await expect(page.getByText("Installs a DPF Studio catalog")).toBeVisible();
  await expectAccessible(page);
  await shot("tsql-install");
  const file = path.join(home, "install.sql");
  queuePath(file);
  await page.getByRole("button", { name: "Save to file" }).click();
  await expect(page.getByText("Script saved")).toBeVisible();
  expect(await readFile(file, "utf8")).toBe(`\uFEFF${(await dpf(["script", "install"])).stdout}`);
});

test("a process on SQL Server gets a step procedure, and the reason why it has no driver", async ({ page, shot }) => {
  await page.goto("/#/processes/sales?tab=tsql");
  await page.getByLabel("Step", { exact: true }).first().click();
  await page.getByRole("option", { name: "2. load orders" }).click();
  await expect(page.getByText("create procedure [dbo].[sales_load_orders]")).toBeVisible();
  await expectAccessible(page);
  await shot("tsql-step");
  await page.getByText("Driver procedure").click();
  await expect(page.getByText("A driver procedure logs to a catalog")).toBeVisible();
  await expect(page.getByRole("button", { name: "Save to file" })).toBeDisabled();
  await shot("tsql-refused");
  await page.goto("/#/processes/local?tab=tsql");
  await expect(page.getByText("This process does not use SQL Server")).toBeVisible();
});

test("a run shows what its procedures logged", async ({ page, dpf, home, shot }) => {
  await dpf(["run", "local"]);
  const { location } = JSON.parse((await dpf(["init", "--json"])).stdout);
  await writeFile(path.join(home, "writer.toml"), errorLogWriter(location));
  for (const command of [["init"], ["apply", "writer.toml"], ["run", "write"]]) {
    await dpf(["--catalog", "writer.db", ...command]);
  }
  await page.goto("/#/runs/1");
  await expect(page.getByRole("grid", { name: "Error log" })).toContainText("FK_Orders_Customer");
  await expectAccessible(page);
  await shot("tsql-error-log");
});

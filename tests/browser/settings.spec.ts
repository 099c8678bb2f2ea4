import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Locator } from "@playwright/test";
import { withPostgres } from "../support/scratch-database.mjs";
import { expect, expectAccessible, test } from "./fixtures";
import { choose } from "./support/inputs";

const PROCESS = `
[[connection]]
name = "dw"
url = "sqlite:dw.db"

[[process]]
name = "load"
connection = "dw"

[[process.step]]
name = "one"
kind = "sql"
sql = "select 1"
`;

const paste = (input: Locator, text: string) =>
  input.evaluate((element, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", pasted);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);

test.beforeEach(({ dpf }) => dpf(["init"]));

test("the form builds a PostgreSQL URL, tests it, and keeps the password out of the catalog", async ({
  page,
  dpf,
  engine,
  shot,
}) => {
  await withPostgres(async (url) => {
    const { hostname, port, pathname, username } = new URL(url);
    await page.goto("/#/settings?section=connections");
    await expect(page.getByText("No connections yet")).toBeVisible();
    await shot("connections-empty");
    await page.getByRole("button", { name: "New connection" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Name", { exact: true }).fill("warehouse");
    await dialog.getByText("PostgreSQL").click();
    await dialog.getByRole("button", { name: "Save" }).click();
    await expect(dialog.getByRole("alert")).toContainText("Enter the server's host name");

    await dialog.getByLabel("Host", { exact: true }).fill(`${hostname}:${port}`);
    await dialog.getByLabel("Database", { exact: true }).fill(pathname.slice(1));
    await dialog.getByLabel("User").fill(username);
    await dialog.getByLabel("Password", { exact: true }).fill("hunter2");
    await dialog.getByRole("button", { name: "Test" }).click();
    await expect(dialog.getByRole("alert")).toContainText("TLS");
    await choose(dialog, "Encryption", "No encryption");
    await expect(dialog.getByLabel("URL")).toHaveValue(url);
    await dialog.getByRole("button", { name: "Test" }).click();
    await expect(dialog.getByText(/Connected to PostgreSQL/)).toBeVisible();
    await expectAccessible(page);
    await shot("connection-postgres");
    await dialog.getByRole("button", { name: "Save" }).click();

    const entry = page.getByRole("listitem", { name: "warehouse" });
    await expect(entry).toContainText("Until the window closes");
    await expect(page.getByText("set DPF_PASSWORD_WAREHOUSE")).toBeVisible();
    await entry.getByRole("button", { name: "Test" }).click();
    await expect(entry).toContainText("Connected to PostgreSQL");
    await shot("connections");
    const { stdout } = await dpf(["export"]);
    expect(stdout).toContain(url);
    expect(stdout).not.toContain("hunter2");

    await entry.getByRole("button", { name: "Edit" }).click();
    await dialog.getByRole("button", { name: "forget it" }).click();
    await page.getByRole("button", { name: "Forget", exact: true }).click();
    await expect.poll(async () => (await engine.call("list_connections", null))[0]?.password).toBeNull();
  });
});

test("a pasted ADO.NET string fills the form, and its password is stored only on saving", async ({
  page,
  engine,
  shot,
}) => {
  await page.goto("/#/settings?section=connections&new=1");
  await page.getByLabel("Name", { exact: true }).fill("erp");
  const text =
    "Server=db.example.com\\DW;Database=my dw;User ID=etl;Password='a;b';TrustServerCertificate=True;Pooling=false";
  await paste(page.getByLabel("URL"), text);
  const url = "sqlserver://etl@db.example.com/my%20dw?instance=DW&trust_server_certificate=true";
  await expect(page.getByLabel("URL")).toHaveValue(url);
  await expect(page.getByLabel("Instance")).toHaveValue("DW");
  await expect(page.getByLabel("Database", { exact: true })).toHaveValue("my dw");
  await expect(page.getByLabel("Password", { exact: true })).toHaveValue("a;b");
  await expect(page.getByLabel("Trust the server's certificate")).toBeChecked();
  await expect(page.getByText("no meaning here: pooling")).toBeVisible();
  await expectAccessible(page);
  await shot("connection-sql-server");

  await engine.call("save_definition", {
    definition: { kind: "connection", value: { name: "same", url } },
    replaces: null,
  });
  const sources = async () => (await engine.call("list_connections", null)).map(({ password }) => password);
  expect(await sources()).toEqual([null]);
  await page.getByRole("button", { name: "Save" }).click();
  await expect.poll(sources).toEqual(["memory", "memory"]);
});

test("a password in a URL moves to its own field, and options without a field are kept", async ({ page }) => {
  await page.goto("/#/settings?section=connections&new=1");
  await page.getByLabel("URL").fill("postgres://etl:p@ss%2Fword@[::1]:5433/dw?timezone=Europe/Berlin");
  await expect(page.getByLabel("Password", { exact: true })).toHaveValue("p@ss/word");
  await expect(page.getByLabel("Host", { exact: true })).toHaveValue("::1");
  await page.getByLabel("User").fill("a@b");
  await expect(page.getByLabel("URL")).toHaveValue("postgres://a%40b@[::1]:5433/dw?timezone=Europe%2FBerlin");
});

test("a connection is picked, renamed, and deleted only once nothing uses it", async ({
  page,
  dpf,
  engine,
  home,
  queuePath,
}) => {
  writeFileSync(path.join(home, "load.toml"), PROCESS);
  await dpf(["apply", "load.toml"]);
  await page.goto("/#/settings?section=connections");
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("File").fill("relative.db");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("alert")).toContainText("whole path");
  queuePath(path.join(home, "other.db"));
  await page.getByRole("button", { name: "Browse" }).click();
  await page.getByLabel("Name", { exact: true }).fill("mart");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("listitem", { name: "mart" })).toContainText("other.db");
  expect((await dpf(["export", "load"])).stdout).toContain('connection = "mart"');

  const remove = async () => {
    await page.getByRole("listitem").getByRole("button", { name: "Delete" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  };
  await remove();
  await expect(page.getByRole("alert")).toContainText("load");
  await engine.call("delete_definition", { kind: "process", name: "load" });
  await remove();
  await expect(page.getByText("No connections yet")).toBeVisible();
});

test("catalogs are created, tested, switched and forgotten", async ({ page, dpf, home, queuePath, shot }) => {
  await page.goto("/#/settings?section=catalogs");
  await choose(page, "Environment", "Production");
  await page.getByRole("button", { name: "Change environment" }).click();
  await expect(page.getByRole("banner")).toContainText("Production");

  await page.getByRole("button", { name: "Create a catalog" }).click();
  await page.getByRole("dialog").getByText("SQLite", { exact: true }).click();
  queuePath(path.join(home, "second.db"));
  await page.getByRole("button", { name: "Browse" }).click();
  await expect(page.getByLabel("File")).toHaveValue(/second.db$/);
  await page.getByRole("button", { name: "Create", exact: true }).click();
  await expect(page.getByRole("banner").first()).toContainText("second.dbDevelopment");

  await page.getByRole("button", { name: "Catalog: second.db" }).click();
  await shot("switcher");
  await page.getByRole("menuitem", { name: "catalog.db" }).click();
  await expect(page.getByRole("banner")).toContainText("catalog.dbProduction");

  await page.goto("/#/settings?section=catalogs");
  const second = page.getByRole("listitem", { name: "second.db" });
  await second.getByRole("button", { name: "Test" }).click();
  await expect(second).toContainText("a catalog for Development");
  await expectAccessible(page);
  await shot("catalogs");
  await second.getByRole("button", { name: "Forget" }).click();
  await expect(second).toBeHidden();
  await dpf(["--catalog", "second.db", "history"]);
});

test("files are applied only as previewed, and an export changes nothing", async ({
  page,
  dpf,
  home,
  queuePath,
  shot,
}) => {
  const [file, exported] = [path.join(home, "load.toml"), path.join(home, "all.toml")];
  writeFileSync(file, PROCESS.replace("sql =", "sqll ="));
  await page.goto("/#/settings?section=definitions");
  queuePath(file);
  await page.getByRole("button", { name: "Choose a file" }).click();
  await expect(page.getByRole("alert")).toContainText(/load.toml:\d+.*sqll/);

  writeFileSync(file, PROCESS);
  await page.getByRole("button", { name: "Read again" }).click();
  await expect(page.getByRole("figure", { name: "Difference in process load" })).toContainText("select 1");
  await expectAccessible(page);
  await shot("definitions");

  writeFileSync(file, PROCESS.replace("select 1", "select 2"));
  await page.getByRole("button", { name: "Apply 2 changes" }).click();
  await expect(page.getByRole("alert")).toContainText("changed since the preview");
  expect((await dpf(["export"])).stdout).not.toContain("load");
  await page.getByRole("button", { name: "Apply 2 changes" }).click();
  await expect(page.getByText("Applied 2 changes")).toBeVisible();

  queuePath(exported);
  await page.getByRole("button", { name: "Export to a file" }).click();
  await expect(page.getByText("Exported to")).toBeVisible();
  expect(readFileSync(exported, "utf8")).toContain("select 2");
  queuePath(exported);
  await page.getByRole("button", { name: "Choose a file" }).click();
  await expect(page.getByText("The catalog already matches")).toBeVisible();
});

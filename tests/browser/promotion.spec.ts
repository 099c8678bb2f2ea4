import { writeFileSync } from "node:fs";
import path from "node:path";
import type { Page } from "@playwright/test";
import { type SmtpServer, startSmtpServer } from "../support/smtp-server.mjs";
import { expect, expectAccessible, test } from "./fixtures";
import type { Engine } from "./support/engine";
import { choose } from "./support/inputs";

const UAT = `
[[connection]]
name = "dw"
url = "sqlite:uat-dw.db"

[[recipient]]
email = "tester@example.com"
groups = ["dba"]

[[business_error]]
number = 51001
message = "Orders without a customer"

[[report]]
code = "SALES"
connection = "dw"
folder = "/uat/reports"
sheet = [{ name = "All", sql = "select 1 as n" }]

[[process]]
name = "sales_mart"
connection = "dw"
step = [{ name = "orphans", kind = "check", sql = "select 1 as id", error = 51001 }]
email = [{ on = "error", to = ["dba"], cc = ["analyst@example.com"] }]

[[schedule]]
name = "every_night"
process = "sales_mart"
at = "02:15"
`;

const production = (port: number): string => `
[smtp]
host = "127.0.0.1"
port = ${port}
security = "none"
from = "etl@example.com"

[[connection]]
name = "dw"
url = "sqlite:production-dw.db"

[[recipient]]
email = "oncall@example.com"
groups = ["dba"]

[[process]]
name = "sales_mart"
connection = "dw"
step = [{ name = "orphans", kind = "sql", sql = "select 1" }]
email = [{ on = "error", to = ["dba"], cc = ["controlling@example.com"] }]
`;

let server: SmtpServer | undefined;
test.afterEach(() => server?.stop());

/** Creates the catalog as Settings does, which also makes it known, and leaves it open. */
async function create(engine: Engine, home: string, environment: "uat" | "production", text: string): Promise<string> {
  const [location, file] = [path.join(home, `${environment}.db`), path.join(home, `${environment}.toml`)];
  await engine.call("open_catalog", { address: { location, password: null }, create: environment });
  writeFileSync(file, text);
  await engine.call("apply_files", { files: [file], dry_run: false });
  return location;
}

const tick = (page: Page, title: string) => page.getByRole("checkbox", { name: `Select ${title}` });

test("a process is promoted from UAT to production, and its mail then goes to production's people", async ({
  page,
  engine,
  dpf,
  home,
  shot,
}) => {
  server = await startSmtpServer({});
  const live = await create(engine, home, "production", production(server.port));
  await create(engine, home, "uat", UAT);
  await page.goto("/");
  await page.getByRole("link", { name: "Promotion" }).click();
  await choose(page, "Promote to", "production.db");

  await tick(page, "Process sales_mart").check();
  await expect(tick(page, "Business error 51001")).toBeChecked();
  await expect(tick(page, "Schedule every_night")).not.toBeChecked();
  await expect(page.getByRole("figure", { name: "Difference in Process sales_mart" })).toContainText('+kind = "check"');
  await expect(page.getByText("not added to its mail: analyst@example.com")).toBeVisible();
  await expectAccessible(page);
  await shot("promotion-difference");

  await page.getByRole("button", { name: "Promote 2" }).click();
  await page.getByRole("button", { name: "Promote to production" }).click();
  await expect(page.getByText("Promoted 2 definitions to production")).toBeVisible();
  await expect(tick(page, "Process sales_mart")).toHaveCount(0);

  await dpf(["--catalog", live, "run", "sales_mart"], { code: 1 });
  await expect.poll(() => server?.messages.length).toBe(1);
  expect(server.messages[0]?.to.toSorted()).toEqual(["controlling@example.com", "oncall@example.com"]);
  const { stdout } = await dpf(["--catalog", live, "export"]);
  expect(stdout).toContain("production-dw.db");
  expect(stdout).not.toMatch(/tester@|analyst@|uat-dw|every_night/);
});

test("a promotion asks for new folders, and is refused if production changed meanwhile", async ({
  page,
  engine,
  dpf,
  home,
  shot,
}) => {
  const live = await create(engine, home, "production", production(25));
  await create(engine, home, "uat", UAT);
  await page.goto("/#/promotion");
  await choose(page, "Promote to", "production.db");
  await page.getByRole("checkbox", { name: "Select all" }).check();
  writeFileSync(path.join(home, "hotfix.toml"), '[[process]]\nname = "sales_mart"\ndescription = "A hotfix"');
  await dpf(["--catalog", live, "apply", "hotfix.toml"]);

  const dialog = page.getByRole("dialog");
  const promote = dialog.getByRole("button", { name: "Promote to production" });
  await page.getByRole("button", { name: "Promote 4" }).click();
  await expect(dialog).toContainText("Schedule every_night: It arrives paused");
  await expect(promote).toBeDisabled();
  await dialog.getByRole("button", { name: "Use the same" }).click();
  await promote.click();
  await expect(dialog.getByRole("alert")).toContainText("The production catalog changed after the comparison");
  await expectAccessible(page);
  await shot("promotion-dialog");
  expect((await dpf(["--catalog", live, "export"])).stdout).not.toContain("SALES");

  await dialog.getByRole("button", { name: "Compare again" }).click();
  await expect(page.getByRole("figure")).toContainText('-description = "A hotfix"');
  await page.getByRole("button", { name: "Promote 4" }).click();
  await dialog.getByLabel("Folder in place of /uat/reports").fill("/production/reports");
  await promote.click();
  await expect(page.getByText("There is nothing to promote")).toBeVisible();
  await shot("promotion-same");
  const { stdout } = await dpf(["--catalog", live, "export"]);
  expect(stdout).toContain('folder = "/production/reports"');
  expect(stdout).toContain("paused = true");
});

test("the demo's row counts show which company and month production lacks", async ({ page, engine, shot }) => {
  await engine.call("open_demo", null);
  await page.goto("/#/promotion");
  await expect(page.getByText("There is no other catalog to promote to")).toBeVisible();
  await expectAccessible(page);
  await shot("promotion-empty");
  await page.getByRole("button", { name: "Use a sample production catalog" }).click();
  await tick(page, "Process nightly").check();
  await shot("promotion-demo");

  await page.getByRole("tab", { name: "Row counts" }).click();
  await expect(page.getByText("Compare row counts by partition")).toBeVisible();
  await shot("promotion-counts-empty");
  await choose(page, "Tables", "erp_order");
  await page.getByRole("option", { name: "erp_customer", exact: true }).click();
  await page.keyboard.press("Escape");
  const orders = page.getByRole("region", { name: "erp_order" });
  await choose(orders, "By the values of", "company");
  await page.keyboard.press("Escape");
  await choose(orders, "By the month of", "ordered_on");
  await page.getByRole("button", { name: "Count rows" }).click();

  await expect(page.getByRole("alert")).toHaveText("1 of 2 tables did not match: erp_order.");
  await expect(orders).toContainText("20,000 rows against 19,900");
  await expect(orders.getByRole("row").nth(1)).toContainText(/Wholesale\d{4}-\d\d.*fewer there/);
  await expect(page.getByRole("region", { name: "erp_customer" })).toContainText("Matches");
  await expectAccessible(page);
  await shot("promotion-counts");

  await page.getByRole("tab", { name: "Definitions" }).click();
  await page.getByRole("tab", { name: "Row counts" }).click();
  await expect(orders.getByRole("combobox", { name: "By the month of" })).toHaveValue("ordered_on");
});

import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, expectAccessible, test } from "./fixtures";
import { choose } from "./support/inputs";

const CHECKED = `
[[connection]]
name = "dw"
url = "sqlite:dw.db"

[[business_error]]
number = 51001
message = "%d rows of %s have no customer"
severity = "warning"
group = "Sales"
applications = ["ERP"]
advice = "Ask sales operations to complete them."

[[business_error]]
number = 51002
message = "The totals do not add up"

[[process]]
name = "orders"
connection = "dw"

[[process.step]]
name = "orphans"
kind = "check"
sql = "select 10248 as order_id, 'EU' as company union all select 10249, 'EU'"
error = 51001
table = "orders"
column = "customer_id"
company_column = "company"
`;

test.beforeEach(({ dpf }) => dpf(["init"]));

test("an error is registered, renumbered, scripted and deleted", async ({ page, dpf, shot }) => {
  await page.goto("/#/business-errors");
  await expect(page.getByText("No business errors yet")).toBeVisible();
  await shot("business-errors-empty");
  await page.getByRole("link", { name: "New business error" }).click();
  const number = page.getByRole("textbox", { name: "Number" });
  await number.fill("17");
  await page.getByLabel("Message").fill("%d rows of %s aren't priced");
  await choose(page, "Severity", "Warning");
  await page.getByRole("combobox", { name: "Applications" }).fill("ERP");
  await page.getByLabel("Advice").fill("Ask pricing.");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Business errors are numbered from 50001")).toBeVisible();
  await number.fill("52000");
  await page.keyboard.press("Control+S");
  await expect(page.getByRole("heading", { name: "Business error 52000" })).toBeVisible();
  await number.fill("52001");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("heading", { name: "Business error 52001" })).toBeVisible();
  const { stdout } = await dpf(["export"]);
  expect(stdout).toMatch(/number = 52001.*severity = "warning".*\["ERP"\].*Ask pricing/s);
  expect(stdout).not.toContain("52000");

  await page.getByRole("button", { name: "Script for SQL Server" }).click();
  await expect(page.getByRole("figure", { name: "Script" })).toContainText(/aren''t priced.*sp_addmessage.*52001/s);
  await shot("business-errors-script");
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No business errors yet")).toBeVisible();
});

test("it shows where and how often an error occurred, with sample rows and its runs", async ({
  page,
  dpf,
  home,
  shot,
}) => {
  writeFileSync(path.join(home, "orders.toml"), CHECKED);
  await dpf(["apply", "orders.toml"]);
  await dpf(["run", "orders"]);
  await page.goto("/#/business-errors");
  const runs = page.getByRole("grid", { name: "Processes" }).getByRole("gridcell").last();
  await expect(runs).toHaveText("1");
  await dpf(["run", "orders"]);
  await expect(runs).toHaveText("2");
  await expect(page.getByRole("grid", { name: "Steps" })).toContainText("2 rows of orders have no customer");
  await expectAccessible(page);
  await shot("business-errors");

  const found = page.getByRole("grid", { name: "Data errors" });
  await expect(found).toContainText("orders.customer_id · EU");
  await expect(found.getByRole("link").first()).toHaveAttribute("href", /\/runs\/2$/);
  await found.getByRole("button", { name: "Show rows" }).first().click();
  await expect(page.getByRole("grid", { name: "Sample rows" })).toContainText("10249");
  await page.keyboard.press("Escape");

  await page.getByLabel("Search business errors").fill("totals");
  await expect(page.getByRole("grid", { name: "Business errors" })).not.toContainText("51001");
});

test("a save over a colleague's change is refused, and keeps what was typed", async ({ page, dpf, home }) => {
  const apply = async (text: string) => {
    writeFileSync(path.join(home, "orders.toml"), text);
    await dpf(["apply", "orders.toml"]);
  };
  await apply(CHECKED);
  await page.goto("/#/business-errors?number=51001");
  await page.getByLabel("Advice").fill("Mine");
  await apply(CHECKED.replace("Ask sales", "Phone sales"));
  await expect(page.getByText("Someone else has changed it")).toBeVisible();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("dialog")).toContainText("Phone sales");
  await page.getByRole("button", { name: "Keep editing" }).click();
  await expect(page.getByLabel("Advice")).toHaveValue("Mine");
});

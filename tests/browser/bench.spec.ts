import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";

async function type(page: Page, editor: string, sql: string) {
  await page.getByRole("textbox", { name: editor }).click();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.insertText(sql);
}

test("a developer edits a step, tries it, sees the changed rows and saves the case", async ({ page, dpf, shot }) => {
  await dpf(["init", "--demo"]);
  await page.goto("/#/bench?process=sales_mart&step=region_totals");
  await expect(page.getByText("See what this step would do")).toBeVisible();
  await shot("bench-empty");

  const sql = [
    "update mart_region_total\nset orders = 0, amount = 0\nwhere region in ('East', 'West');",
    "delete from mart_region_total where region = 'Unknown';",
    "insert into mart_region_total\nvalues ('Online', 12, 1480.5);",
  ];
  await type(page, "SQL", sql.join("\n\n"));
  await page.getByRole("button", { name: "Watch mart_region_total" }).click();
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(page.getByText("1 inserted, 2 changed, 1 deleted")).toBeVisible();
  await expect(page.getByText("Rolled back")).toBeVisible();
  await expect(page.getByRole("grid", { name: "Inserted in mart_region_total" })).toContainText("1480.5");
  await expect(page.getByRole("grid", { name: "Changed in mart_region_total" })).toContainText("after");
  await expectAccessible(page);
  await shot("bench");

  await page.getByRole("tab", { name: "Parameters and set-up" }).click();
  await type(page, "Query afterwards", "select region from mart_region_total where orders = 0 order by 1");
  await page.keyboard.press("ControlOrMeta+Enter");
  await page.getByRole("tab", { name: "Results" }).click();
  await expect(page.getByRole("grid", { name: "Query afterwards" })).toContainText("West");
  await page.getByRole("button", { name: "Save as test case" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("Two regions are cleared");
  await shot("bench-save");
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("button", { name: "Update test case" })).toBeVisible();

  const { stdout } = await dpf(["export", "sales_mart"]);
  expect(stdout).toContain('returns = [["East"], ["West"]]');
  expect(stdout).toContain("'Online'");
  expect((await dpf(["test", "--all"])).stdout).toContain(" passed, 0 failed");
});

test("an error is marked at its line, with the mail that it would send", async ({ page, dpf, shot }) => {
  await dpf(["init", "--demo"]);
  await page.goto("/#/bench?process=exchange_rates&step=load");
  await page.getByRole("tab", { name: "Parameters and set-up" }).click();
  await type(page, "Set-up SQL", "delete from mart_exchange_rate");
  await page.getByRole("tab", { name: "Step" }).click();
  await page.getByRole("button", { name: "Try", exact: true }).click();
  await expect(page.getByRole("alert").first()).toContainText("line 2");
  await expect(page.getByRole("textbox", { name: "SQL" })).toContainText("CHECK constraint failed");
  await page.getByRole("tab", { name: "Mail" }).click();
  await expect(page.getByRole("heading", { name: /exchange_rates failed at load/ })).toBeVisible();
  await expect(page.getByText("oncall@example.com")).toBeVisible();
  await expectAccessible(page);
  await shot("bench-error");
});

test("a try can be cancelled, and keeping changes asks first in production", async ({ page, dpf, engine }) => {
  await dpf(["init", "--demo", "--environment", "production"]);
  await page.goto("/#/bench?process=exchange_rates&step=clear");
  await type(page, "SQL", "with recursive n (i) as (select 1 union all select i + 1 from n) select count(*) from n");
  await page.keyboard.press("ControlOrMeta+Enter");
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("Cancelled").first()).toBeVisible();

  await type(page, "SQL", "create table kept (n int)");
  await page.getByRole("button", { name: "Other ways to try" }).click();
  await page.getByRole("menuitem", { name: "Try and keep the changes" }).click();
  await expect(page.getByText("This is the production catalog.")).toBeVisible();
  expect(await engine.call("list_tables", "warehouse")).not.toContain("kept");
  await page.getByRole("button", { name: "Try and keep" }).click();
  await expect(page.getByText("Changes kept")).toBeVisible();
  expect(await engine.call("list_tables", "warehouse")).toContain("kept");
});

test("the demo's cases run, and a failure shows expected against actual", async ({ page, dpf, engine, shot }) => {
  await dpf(["init", "--demo"]);
  const name = "A sale is its quantity times the price";
  await page.goto("/#/bench?view=cases");
  await page.getByRole("button", { name: "Run all" }).click();
  await expect(page.getByText("3 passed, 0 failed")).toBeVisible();

  const { definition, version } = await engine.call("get_definition", { kind: "test", name });
  const value = { ...definition.value, returns: [[1, "Unknown", 49]] };
  await engine.call("save_definition", { definition: { kind: "test", value }, replaces: { name, version } });
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(page.getByRole("figure", { name: "Expected query" })).toContainText("49");
  await expect(page.getByRole("figure", { name: "Actual query" })).toContainText("50");
  await expectAccessible(page);
  await shot("bench-cases");

  await page.getByRole("link", { name }).click();
  await page.getByRole("button", { name: "Try", exact: true }).click();
  await expect(page.getByRole("tab", { name: "Differences" })).toBeVisible();
});

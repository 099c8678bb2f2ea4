import { expect, expectAccessible, test } from "./fixtures";

test("an architect ticks tables, reads the generated SQL and sees each table's result", async ({ page, dpf, shot }) => {
  await dpf(["init", "--demo"]);
  await page.goto("/#/processes/till_mart?step=erp_tables");
  await expect(page.getByRole("checkbox", { name: "product" })).toBeChecked();
  await page.getByRole("checkbox", { name: "order" }).check();
  await expectAccessible(page);
  await shot("mirror-form");
  await page.getByRole("button", { name: "Show the SQL" }).click();
  await expect(page.getByRole("figure", { name: "Generated SQL" })).toContainText('create table "copy_order"');
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("button", { name: "Save", exact: true })).toBeDisabled();

  const { run } = JSON.parse((await dpf(["run", "till_mart", "--json"])).stdout);
  await page.goto(`/#/runs/${run}`);
  const tables = page.getByRole("grid", { name: "Tables" });
  await expect(tables.getByRole("row", { name: /copy_order/ })).toContainText("20,000");
  await tables.scrollIntoViewIfNeeded();
  await shot("run-tables");
});

test("a merge shows its SQL, drafts a view, and previews its counts on the test bench", async ({ page, dpf, shot }) => {
  await dpf(["init", "--demo"]);
  await dpf(["run", "till_files"]);
  await page.goto("/#/processes/till_mart?step=sales");
  await expect(page.getByPlaceholder("The primary key: receipt")).toBeVisible();
  await expectAccessible(page);
  await shot("merge-form");
  await page.getByRole("button", { name: "Show the SQL" }).click();
  await expect(page.getByRole("figure", { name: "Generated SQL" })).toContainText("The audit");
  await shot("merge-sql");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Draft a staging view" }).click();
  await expect(page.getByRole("figure", { name: "View definition" })).toContainText('s."receipt" as "receipt"');
  await page.keyboard.press("Escape");

  await page.goto("/#/bench?process=till_mart&step=sales");
  await page.getByRole("button", { name: "Try", exact: true }).click();
  await expect(page.getByRole("grid", { name: "Tables" })).toContainText("mart_till_sale");
  await expect(page.getByText("Rolled back")).toBeVisible();
});

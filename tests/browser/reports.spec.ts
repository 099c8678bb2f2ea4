import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";

const CONNECTION = `[[connection]]\nname = "dw"\nurl = "sqlite:dw.db"\n`;

const openTab = (page: Page, name: string) => page.getByRole("tab", { name }).click();
const query = (page: Page) => page.getByRole("textbox", { name: "Query" });

test("a report is built from nothing, previewed, run and deleted", async ({ page, dpf, home, queuePath, shot }) => {
  await dpf(["init"]);
  await writeFile(join(home, "dw.toml"), CONNECTION);
  await dpf(["apply", "dw.toml"]);
  await page.goto("/#/reports");
  await expect(page.getByText("No reports yet")).toBeVisible();
  await shot("reports-empty");
  await page.getByRole("link", { name: "New report" }).click();

  await page.getByLabel("Name", { exact: true }).fill("Open orders");
  await expect(page.getByLabel("Code")).toHaveValue("OPEN_ORDERS");
  queuePath(join(home, "out"));
  await page.getByRole("button", { name: "Browse" }).click();
  await page.getByRole("combobox", { name: "Format" }).click();
  await page.getByRole("option", { name: "CSV" }).click();
  await page.getByRole("button", { name: "Add parameter" }).click();
  await page.getByRole("textbox", { name: "Parameter" }).fill("region");
  await page.getByLabel("Default").fill("EU");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("tab", { name: "Sheets" })).toHaveAttribute("aria-selected", "true");
  await expect(page.getByText("A sheet needs a query or a procedure").first()).toBeVisible();

  await query(page).fill("select * from missing");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("alert").filter({ hasText: "no such table: missing" })).toBeVisible();
  await query(page).fill("with recursive n (i) as (select 1 union all select i + 1 from n) select count(*) from n");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("button", { name: "Cancel preview" }).click();
  await query(page).fill("select :region as region, 42 as orders");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("grid", { name: "Preview" })).toContainText("EU");
  await page.keyboard.press("Control+s");
  await expect(page.getByRole("heading", { name: "Open orders" })).toBeVisible();

  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByRole("dialog").getByLabel("region").fill("US");
  await page.getByRole("dialog").getByRole("button", { name: "Run" }).click();
  await expect(page.getByRole("grid", { name: "Runs" })).toContainText("Success");
  expect(await readFile(join(home, "out/OPEN_ORDERS.csv"), "utf8")).toContain("region,orders\r\nUS,42");

  await page.getByRole("button", { name: "Delete report" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No reports yet")).toBeVisible();
  expect(await readdir(join(home, "out"))).toEqual(["OPEN_ORDERS.csv"]);
});

test("the demo's reports are found, previewed and accessible on every tab", async ({ page, dpf, shot }) => {
  test.slow();
  await dpf(["init", "--demo"]);
  for (const code of ["SALES", "ORDERS", "ORDERS"]) await dpf(["report", "run", code]);
  const check = async (name: string) => {
    await expectAccessible(page);
    await shot(name);
  };
  await page.goto("/#/reports");
  await expect(page.getByRole("grid", { name: "Reports" })).toContainText("Daily sales");
  await check("reports");

  await page.keyboard.press("Control+k");
  await page.keyboard.type("daily sales");
  await page.getByRole("option", { name: "Daily sales (SALES)" }).click();
  await page.getByRole("button", { name: "Preview" }).click();
  await expect(page.getByRole("grid", { name: "Preview" })).toContainText("East");
  await check("report-sheets");
  await openTab(page, "Settings");
  await check("report-settings");
  await openTab(page, "Schedules");
  await expect(page.getByRole("button", { name: "Add schedule" })).toBeVisible();

  await page.goto("/#/reports?code=ORDERS&tab=mail");
  await expect(page.getByRole("group", { name: "Value 1" })).toContainText("sales-north@example.com");
  await check("report-mail");
  await openTab(page, "Runs");
  await expect(page.getByRole("grid", { name: "Runs" })).toContainText(/Wrote \d files/);
  await check("report-runs");
  await openTab(page, "Files");
  await expect(page.getByRole("grid", { name: "Files" })).toContainText("ORDERS - North.csv");
  await check("report-files");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(page.getByRole("dialog")).toContainText("sales-south@example.com");
  await check("report-run-dialog");
});

test("a failure appears without a reload, and a run can be cancelled", async ({ page, dpf, home, shot }) => {
  const sheet = `[[report.sheet]]\nname = "Rows"\nsql = "select * from missing"`;
  await dpf(["init"]);
  await writeFile(
    join(home, "r.toml"),
    `${CONNECTION}[[report]]\ncode = "R"\nconnection = "dw"\nfolder = "out"\n${sheet}`,
  );
  await dpf(["apply", "r.toml"]);
  await page.goto("/#/reports?code=R");
  await expect(query(page)).toContainText("missing");
  await dpf(["report", "run", "R"], { code: 1 });
  await expect(page.getByRole("alert")).toContainText("no such table: missing");
  await shot("report-failed");

  await query(page).fill("with recursive n (i) as (select 1 union all select i + 1 from n) select count(*) from n");
  await page.getByRole("button", { name: "Save and run" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Run" }).click();
  await page.getByRole("button", { name: "Cancel run" }).click();
  await expect(page.getByRole("grid", { name: "Runs" })).toContainText("Cancelled by");
  expect(await readdir(join(home, "out"))).toEqual([]);
});

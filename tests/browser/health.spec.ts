import { readFile } from "node:fs/promises";
import path from "node:path";
import type { Page } from "@playwright/test";
import { expect, expectAccessible } from "./fixtures";
import { button, field, processOn, sqlStep, stepNode, test } from "./support/processes";

async function pick(page: Page, text: string, option: string | RegExp) {
  await page.getByRole("button", { name: "Find anything" }).waitFor();
  await page.keyboard.press("Control+k");
  await field(page, "Find anything").fill(text);
  await page.getByRole("option", { name: option }).first().click();
}

test("a problem leads to its step, and what is unused goes only after review", async ({
  page,
  define,
  dpf,
  home,
  queuePath,
  shot,
}) => {
  await page.goto("/#/health");
  await expect(page.getByText("No problems found")).toBeVisible();
  await expectAccessible(page);
  await shot("health-empty");

  await define(
    '[[recipient]]\nemail = "former-dba@example.com"\ngroups = ["Night shift"]',
    '[[business_error]]\nnumber = 51009\nmessage = "The totals do not add up"',
    processOn("dw", "sales_mart"),
    sqlStep("start", "select 1"),
    sqlStep("orders", "delete from mart_order"),
    '[[process.step]]\nname = "tills"\nkind = "file"\npattern = "inbox/*.csv"\ntable = "stage_till"',
    processOn("dw", "old_load"),
    sqlStep("load", "select 1"),
  );
  await dpf(["run", "sales_mart"], { code: 1 });
  await button(page, "Check again").click();
  await expect(page.getByText("3 errors, 2 warnings")).toBeVisible();
  await expectAccessible(page);
  await shot("health-problems");
  await page.getByText("There is no table named mart_order").click();
  await expect(field(page, "SQL")).toContainText("mart_order");

  await pick(page, "clean up", "Clean up unused definitions");
  const unused = page.getByRole("grid", { name: "Unused" });
  await expect(button(page, "Remove")).toBeDisabled();
  await button(page, "Get a script").click();
  await expect(page.getByRole("figure", { name: "Script" })).toContainText("# dpf delete process");
  await expectAccessible(page);
  await shot("health-script");
  const file = path.join(home, "clean-up.sh");
  await queuePath(file);
  await button(page, "Save to file").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(await readFile(file, "utf8")).toContain("-- 'Night shift'");

  await page.getByLabel("Select all").check();
  await page.getByLabel("Select Business error 51009").uncheck();
  await expectAccessible(page);
  await shot("health-unused");
  await button(page, "Remove 3").click();
  await expect(page.getByRole("dialog")).toContainText("Process old_load");
  await button(page.getByRole("dialog"), "Remove").click();
  await expect(unused).not.toContainText("old_load");
  await expect(unused).toContainText("51009");
});

test("the palette reaches steps, settings and mail, and runs, locks and pauses", async ({
  page,
  define,
  engine,
  shot,
}) => {
  await define(
    processOn("dw", "sales_mart"),
    sqlStep("start", "select 1"),
    sqlStep("totals", "select 4711"),
    '[[process.email]]\non = "success"\nsubject = "Figures are in"\nto = ["sales@example.com"]',
    '[[schedule]]\nname = "new_year"\nprocess = "sales_mart"\ncron = "0 2 1 1 *"',
  );
  await page.goto("/#/health");
  await pick(page, "totals", "totals Step of sales_mart");
  await expect(field(page, "SQL")).toContainText("4711");
  await stepNode(page, "start").click();
  await expect(field(page, "SQL")).toContainText("select 1");
  await pick(page, "totals", "totals Step of sales_mart");
  await expect(field(page, "SQL")).toContainText("4711");
  await pick(page, "retention", "Retention Settings");
  await expect(page.getByLabel("Delete old runs")).toBeVisible();

  const isLocked = async () => (await engine.call("list_processes", "sales_mart"))[0]?.locked;
  await pick(page, "lock sal", "Lock sales_mart");
  await expect.poll(isLocked).toBe(true);
  await pick(page, "unlock", "Unlock sales_mart");
  await expect.poll(isLocked).toBe(false);
  await pick(page, "pause new", "Pause new_year");
  await expect(page.getByText("Paused new_year")).toBeVisible();

  await pick(page, "run sales", "Run sales_mart");
  await expect(page).toHaveURL(/#\/runs\/1$/);
  const outbox = { status: null, run: null, search: "figures", before: null, limit: 1 };
  await expect.poll(() => engine.call("list_mail", outbox)).toHaveLength(1);
  await pick(page, "mail figures", /Figures are in/);
  await expect(page).toHaveURL(/#\/mail\?id=/);
  await pick(page, "emails sales", "Emails of sales_mart");
  await expect(page.getByRole("tab", { name: "Emails", selected: true })).toBeVisible();

  await page.keyboard.press("Control+k");
  await field(page, "Find anything").fill("run");
  await expect(page.getByRole("option", { name: "Run sales_mart" })).toBeVisible();
  await expectAccessible(page);
  await shot("health-palette");
});

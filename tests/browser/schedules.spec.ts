import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, expectAccessible, test } from "./fixtures";

const PROCESS = `
[[connection]]
name = "dw"
url = "sqlite:dw.db"

[[process]]
name = "orders"
connection = "dw"

[[process.step]]
name = "load"
kind = "sql"
sql = "select 1"
`;

async function prepare(dpf, home, more = "") {
  await dpf(["init"]);
  await writeFile(join(home, "defs.toml"), PROCESS + more);
  await dpf(["apply", "defs.toml"]);
}

async function choose(page, label, option) {
  await page.getByRole("combobox", { name: label, exact: true }).click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

test("a schedule is written in words, previewed, paused and deleted", async ({ page, dpf, home, engine, shot }) => {
  await prepare(dpf, home);
  await page.goto("/#/schedules");
  await expect(page.getByText("No schedules yet")).toBeVisible();
  await shot("schedules-empty");
  await page.getByRole("button", { name: "New schedule" }).click();
  const dialog = page.getByRole("dialog", { name: "New schedule" });
  const preview = page.getByRole("region", { name: "Next times" });
  await choose(page, "Runs", "orders");
  await dialog.getByText("Monthly").click();
  await choose(page, "On the", "Second");
  await choose(page, "Kind of day", "Tuesday");
  await dialog.getByLabel("At", { exact: true }).fill("25:00");
  await expect(preview).toContainText("is not a time of day");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByLabel("At", { exact: true })).toHaveAttribute("aria-invalid", "true");
  await dialog.getByLabel("At", { exact: true }).fill("06:30");
  await dialog.getByLabel("First day").fill("2090-01-01");
  await expect(preview).toContainText("On the second Tuesday of every month at 06:30 (Europe/Berlin)");
  await expect(preview.getByRole("listitem")).toHaveCount(10);
  await expect(preview.getByRole("listitem").first()).toHaveText("Tue 10 Jan 2090 06:30 CET");
  await expectAccessible(page);
  await shot("schedules-new");
  await dialog.getByRole("button", { name: "Save" }).click();

  const row = page.getByRole("row", { name: /orders_monthly/ });
  await expect(page.getByText("No scheduler is running.")).toBeVisible();
  await row.getByRole("switch").press("Space");
  await expect(row).toContainText("Paused");
  await expect(page.getByText("No scheduler is running.")).toBeHidden();
  await row.getByRole("button", { name: "Edit orders_monthly" }).click();
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog", { name: "Delete orders_monthly?" }).getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No schedules yet")).toBeVisible();
  expect(await engine.call("next_due_times", null)).toEqual([]);
});

test("the window fires schedules once asked to, and shows each due time", async ({ page, dpf, home, shot }) => {
  await prepare(dpf, home, `[[schedule]]\nname = "often"\nprocess = "orders"\nevery = "2s"`);
  await page.goto("/#/schedules");
  await page.getByRole("button", { name: "Fire schedules from this window" }).click();
  await expect(page.getByText("Scheduler running in this window")).toBeVisible();
  const log = page.getByRole("grid", { name: "Due times" });
  await expect(log).toContainText("Success");
  await dpf(["lock", "orders"]);
  await expect(log.getByRole("row", { name: /Skipped.*is locked/ }).first()).toBeVisible();
  await expectAccessible(page);
  await shot("schedules-log");

  await page.goto("/#/settings?section=scheduler");
  await expect(page.getByRole("grid", { name: "Running schedulers" })).toContainText("A window");
  await expectAccessible(page);
  await shot("schedules-scheduler");
  await page.getByRole("switch", { name: "Be the scheduler while this window is open" }).click();
  await expect(page.getByText("No scheduler is running.")).toBeVisible();
});

test("a process is scheduled in cron from its own page", async ({ page, dpf, home, engine, shot }) => {
  await prepare(dpf, home);
  await page.goto("/#/processes/orders?tab=schedules");
  await page.getByRole("button", { name: "Add schedule" }).click();
  await page.getByRole("dialog").getByText("Cron", { exact: true }).click();
  await page.getByLabel("Cron expression").fill("15 2 * * 1-5");
  await page.keyboard.press("Control+s");
  await expect(page.getByRole("row", { name: /orders_cron/ })).toContainText("02:15");
  const [{ schedule }] = await engine.call("list_schedules", { process: "orders", report: null });
  expect(schedule).toMatchObject({ cron: "15 2 * * 1-5", at: null, time_zone: "Europe/Berlin" });
  await expectAccessible(page);
  await shot("schedules-tab");
});

test("the palette finds the demo's schedules, and retention asks before it deletes", async ({
  page,
  dpf,
  engine,
  shot,
}) => {
  await dpf(["init", "--demo"]);
  await page.goto("/#/settings?section=retention");
  await page.getByLabel("Delete old runs").check();
  await page.getByLabel("Days to keep").fill("7");
  await expectAccessible(page);
  await shot("schedules-retention");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("button", { name: "Save and delete" }).click();
  await expect.poll(() => engine.call("get_retention", null)).toBe(7);
  await expect(page.getByRole("button", { name: "Discard" })).toBeHidden();

  await page.keyboard.press("Control+k");
  await page.keyboard.type("trading");
  await page.getByRole("option", { name: /trading_hours/ }).click();
  await expect(page.getByRole("heading", { name: "Due times of trading_hours" })).toBeVisible();
  await shot("schedules-demo");
  await page.getByRole("button", { name: "Edit trading_hours" }).click();
  await page.getByRole("button", { name: "Last day and holidays" }).click();
  await expect(page.getByRole("region", { name: "Next times" })).toContainText("every 2 hours from 08:00 to 18:00");
  await expectAccessible(page);
  await shot("schedules-edit");
});

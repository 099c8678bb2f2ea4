import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";

const orders = (load: string, check: string): string => `
[[connection]]
name = "dw"
url = "sqlite:dw.db"

[[process]]
name = "orders"
connection = "dw"
parameters = { region = "EU" }

[[process.step]]
name = "load"
kind = "sql"
sql = "create table if not exists t (n int); insert into t values ${load}"

[[process.step]]
name = "total"
kind = "sql"
sql = "${check}"
`;

const tab = (page: Page, name: string): Promise<void> => page.getByRole("tab", { name }).click();

async function inBothSizes(page: Page, shot: (name: string) => Promise<void>, name: string): Promise<void> {
  await expectAccessible(page);
  await shot(name);
  if (process.env.DPF_SHOTS !== "1") return;
  await page.setViewportSize({ width: 1920, height: 1080 });
  await shot(`${name}-large`);
  await page.setViewportSize({ width: 1280, height: 720 });
}

test("an empty catalog says what to do next", async ({ page, dpf, shot }) => {
  await dpf(["init"]);
  await page.goto("/");
  await expect(page.getByText("Nothing to watch yet")).toBeVisible();
  await inBothSizes(page, shot, "overview-empty");
  await page.getByRole("link", { name: "History" }).click();
  await expect(page.getByText("No runs match")).toBeVisible();
  await inBothSizes(page, shot, "history-empty");
  for (const [name, text] of [
    ["Runs", "No runs match"],
    ["Grid", "No runs match"],
    ["Steps", "No runs match"],
    ["Business errors", "No business errors in these runs"],
    ["Dependencies", "No dependencies"],
  ] as const) {
    await tab(page, name);
    await expect(page.getByRole("tabpanel", { name }).getByText(text)).toBeVisible();
  }
});

test("a failure leads from the Overview to what changed, and is found by its text", async ({
  page,
  dpf,
  home,
  shot,
  queuePath,
}) => {
  const apply = (toml: string) => {
    writeFileSync(path.join(home, "orders.toml"), toml);
    return dpf(["apply", "orders.toml"]);
  };
  await dpf(["init"]);
  await apply(orders("(1), (2), (3), (4)", "select sum(n) from t"));
  await dpf(["run", "orders"]);
  await page.goto("/");
  await expect(page.getByText("All clear")).toBeVisible();

  await apply(orders("(1)", "select sum(amount) from t"));
  await dpf(["run", "orders", "--set", "region=US"], { code: 1 });
  const attention = page.getByRole("grid", { name: "Needs attention" });
  await attention.getByRole("button", { name: "Resume: orders" }).click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await page.keyboard.press("Escape");
  await attention.getByText("no such column").click();

  const changes = page.getByRole("region", { name: "What changed since the last good run" });
  await expect(changes).toContainText('+sql = "select sum(amount) from t"');
  await expect(changes.getByRole("row", { name: "region" })).toContainText(/EU.*US/);
  await expect(changes.getByRole("row", { name: "load" })).toContainText(/4 inserted.*1 inserted.*Rows differ/);
  await changes.scrollIntoViewIfNeeded();
  await inBothSizes(page, shot, "run-changes");
  await changes.getByRole("link", { name: "run 1" }).click();
  await page.getByRole("button", { name: "Show definition" }).click();
  await expect(page.getByRole("figure", { name: "The definition that it ran" })).toContainText("select sum(n)");

  await page.goto("/#/history?tab=runs");
  const runs = page.getByRole("grid", { name: "Runs" }).getByRole("row", { name: "orders" });
  await expect(runs).toHaveCount(2);
  await page.getByRole("searchbox", { name: "Search error text" }).fill("NO SUCH col");
  await expect(runs).toHaveCount(1);
  queuePath(path.join(home, "runs.xlsx"));
  await page.getByRole("button", { name: "Export" }).click();
  await expect(page.getByText("Exported 1 run")).toBeVisible();
  expect(existsSync(path.join(home, "runs.xlsx"))).toBe(true);
});

test("the demo fills the Overview and the charts, whose marks open their runs", async ({ page, dpf, shot }) => {
  test.slow();
  await dpf(["init", "--demo"]);
  await dpf(["run", "nightly"]);
  await page.goto("/");
  await expect(page.getByRole("grid", { name: "Past and coming runs" })).toContainText("nightly");
  await inBothSizes(page, shot, "overview");

  await page.goto("/#/history?process=sales_mart&period=90d");
  await expect(page.getByRole("img", { name: /^Duration of \d+ runs/ })).toBeVisible();
  await inBothSizes(page, shot, "history-trends");
  const outcomes = page.getByRole("img", { name: /^Outcomes by day/ });
  const box = await outcomes.boundingBox();
  const position = { x: 0, y: (box?.height ?? 0) - 30 };
  // The click may fall between two bars.
  for (position.x = (box?.width ?? 0) * 0.7; !page.url().includes("tab=runs"); position.x += 3) {
    await page.mouse.click((box?.x ?? 0) + position.x, (box?.y ?? 0) + position.y);
  }
  await expect(page).toHaveURL(/period=\d{4}-\d\d-\d\d/);
  await expect(page.getByRole("grid", { name: "Runs" }).getByRole("row", { name: "sales_mart" })).toHaveCount(1);

  await page.goto("/#/history?process=sales_mart&period=90d&tab=grid");
  const grid = page.getByRole("grid", { name: "Runs by steps" });
  await expect(grid).toContainText("Whole run");
  await inBothSizes(page, shot, "history-grid");
  await grid.getByRole("button").last().click();
  await expect(page).toHaveURL(/runs\/\d+\?step=/);
});

test("the demo fills the lists and the graph", async ({ page, dpf, shot }) => {
  test.slow();
  await dpf(["init", "--demo"]);
  await page.goto("/#/history?period=90d&tab=runs");
  await expect(page.getByRole("grid", { name: "Runs" })).toContainText("raw_load");
  await inBothSizes(page, shot, "history-runs");
  await tab(page, "Steps");
  await expect(page.getByRole("grid", { name: "Most often failing" })).toBeVisible();
  await inBothSizes(page, shot, "history-steps");
  await tab(page, "Business errors");
  await expect(page.getByRole("grid", { name: "By company" })).toContainText("Retail");
  await inBothSizes(page, shot, "history-errors");
  await tab(page, "Dependencies");
  await page.getByRole("button", { name: /^sales_mart/ }).click();
  await expect(page.getByText("sales_mart waits for raw_load")).toBeVisible();
  await inBothSizes(page, shot, "history-dependencies");
});

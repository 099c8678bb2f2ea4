import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Page } from "@playwright/test";
import { expect, expectAccessible } from "./fixtures";
import { program } from "./support/places";
import { button, ENDLESS_SQL, field, processOn, sqlStep, stepNode, test } from "./support/processes";

const stepRow = (page: Page, name: string) =>
  page
    .getByRole("grid", { name: "Steps" })
    .getByRole("row")
    .filter({ has: page.getByText(name, { exact: true }) });
const problem = (page: Page) => page.getByRole("region", { name: "Problem" });

test("a failure comes first with its line as it ran, and a resume skips what was done", async ({
  page,
  define,
  dpf,
  shot,
}) => {
  const process = (table: string) => [
    processOn("dw", "mart", `parameters = { days = 30, source = "${table}" }`),
    sqlStep("create", "create table sale (days integer)"),
    sqlStep("load", `insert into sale values (:days);\n\ninsert into ${table} values (1);`, "retries = 1"),
    sqlStep("tidy", "delete from sale where days = 7"),
  ];
  await define(...process("missing"));
  await dpf(["run", "mart", "--set", "days=7"], { code: 1 });
  await define(...process("sale"));
  await page.goto("/#/runs/1");
  await expect(problem(page)).toContainText("Failed at load");
  await expect(problem(page)).toContainText("no such table: missing");
  await expect(problem(page).locator(".cm-errorLine")).toHaveText("insert into missing values (1);");
  await expect(stepRow(page, "load").getByRole("img", { name: /attempt/ })).toHaveCount(2);
  await expectAccessible(page);
  await shot("run-failed");
  await stepRow(page, "tidy").click();
  await expect(page.getByText("The run ended before its turn.")).toBeVisible();

  await button(page, "Resume").click();
  await expect(field(page, "days")).toHaveValue("7");
  // A default that has changed since is not inherited.
  await expect(field(page, "source")).toHaveValue("sale");
  await expectAccessible(page);
  await shot("run-dialog");
  await page.keyboard.press("Enter");
  await expect(page.getByText("2 success · 1 skipped")).toBeVisible();
  await expect(page.getByRole("region", { name: "Parameters" })).toContainText("days7sourcesale");
  await expect(stepRow(page, "create")).toContainText("Done before");
  await expect(stepRow(page, "tidy").getByRole("gridcell").nth(2)).toHaveText("1");
  await page.getByRole("link", { name: "Run 1" }).click();
  await expect(button(page, "Run again")).toBeVisible();
  await expect(button(page, "Resume")).toBeHidden();
  await page.getByRole("link", { name: "Edit step" }).click();
  await expect(field(page, "Step name")).toHaveValue("load");
});

test("a run is repeated from a step, with parameters checked at their field", async ({ page, define, dpf }) => {
  await define(
    processOn("dw", "mart", "parameters = { days = 30 }"),
    sqlStep("a", "select 1"),
    sqlStep("b", "select :days"),
  );
  await dpf(["run", "mart", "--set", "days=7"]);
  await page.goto("/#/runs/1?step=b");
  await button(page, "Run from this step").click();
  await expect(field(page, "days")).toHaveValue("7");
  await field(page, "days").fill("many");
  await page.keyboard.press("Enter");
  await expect(field(page, "days")).toHaveAccessibleDescription(/`many` is not a number/);
  await field(page, "days").fill("9");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByText("1 success · 1 skipped")).toBeVisible();
  await expect(page.getByRole("region", { name: "Parameters" })).toContainText("days9");
});

test("a run that the command starts appears by itself, and is cancelled from the window", async ({
  page,
  define,
  dpf,
  shot,
}) => {
  await define(
    processOn("dw", "mart"),
    sqlStep("a", "select 1"),
    sqlStep("slow", ENDLESS_SQL, 'timeout = "50s"'),
    sqlStep("c", "select 1"),
  );
  await page.goto("/#/processes");
  await expect(page.getByText("Never run")).toBeVisible();
  const command = dpf(["run", "mart"], { code: 1 });
  await page.getByRole("link", { name: "Running" }).click();
  await expect(page.getByText("1 pending · 1 running · 1 success")).toBeVisible();
  await shot("run-live");
  await button(page, "Cancel run").click();
  await button(page.getByRole("dialog"), "Cancel run").click();
  await command;
  await expect(page.getByText("1 success · 1 cancelled · 1 skipped")).toBeVisible();
  await expect(button(page, "Resume")).toBeVisible();
});

test("after a crash in a step without a transaction, a resume asks whether its work was kept", async ({
  page,
  define,
  home,
  shot,
}) => {
  await define(
    processOn("dw", "mart"),
    sqlStep("slow", ENDLESS_SQL, 'transaction = false\ntimeout = "50s"'),
    sqlStep("send", "select 1"),
  );
  const runner = spawn(program("dpf"), ["run", "mart"], { cwd: home, env: { DPF_HOME: home }, stdio: "ignore" });
  try {
    await page.goto("/#/processes");
    await page.getByRole("link", { name: "Running" }).click();
    await expect(page.getByText("1 pending · 1 running")).toBeVisible();
  } finally {
    runner.kill("SIGKILL");
    await once(runner, "exit");
  }
  await expect(problem(page)).toContainText("Its work may have been kept", { timeout: 30_000 });
  await button(page, "Resume").click();
  const resume = button(page.getByRole("dialog"), "Resume");
  await expect(resume).toBeDisabled();
  await page.getByRole("radio", { name: "It was kept: carry on after it" }).check();
  await shot("run-doubt");
  await resume.click();
  await expect(stepRow(page, "slow")).toContainText("Done before");
  await expect(page.getByText("1 success · 1 skipped")).toBeVisible();
});

test("a run that T-SQL left running is released after a warning", async ({ page, define, inCatalog }) => {
  await define(processOn("dw", "mart"), sqlStep("a", "select 1"));
  // The row that spOPER_Start_Process writes.
  await inCatalog(`
    insert into ProcessLog (Process_ID, Process_Version, Status, Outcome, Holds_Process, Started_At, Origin, Started_By, Machine)
    values (1, 1, 'R', 'running', 1, strftime('%Y-%m-%d %H:%M:%f'), 'tsql', 'agent', 'db1')`);
  await page.goto("/#/runs/1");
  await button(page, "Release").click();
  await expect(page.getByRole("dialog")).toContainText("may load the same data twice");
  await button(page.getByRole("dialog"), "Release").click();
  await expect(problem(page)).toContainText("Released by");
  await button(page, "Run again").click();
  await button(page.getByRole("dialog"), "Run").click();
  await expect(page.getByText("1 success")).toBeVisible();
});

test("a nested run shows its parent, its advice and its data errors", async ({ page, dpf, shot }) => {
  await dpf(["init", "--demo"]);
  const { run } = JSON.parse((await dpf(["run", "nightly", "--json"])).stdout);
  await page.goto("/#/processes");
  await button(page, "Run nightly").waitFor();
  await page.keyboard.press("Control+k");
  await page.keyboard.type(`run ${run}`);
  await page.getByRole("option", { name: `Run ${run} nightly` }).click();
  await problem(page)
    .getByRole("link", { name: /Open run/ })
    .click();
  await expect(problem(page)).toContainText("Business error 51001");
  await expect(problem(page)).toContainText("Ask sales operations");
  await expect(page.getByRole("link", { name: `Run ${run}` })).toBeVisible();
  await shot("run-warning");
  await expect(page.getByRole("grid", { name: "Data errors" })).toContainText("stage_order");
  await page.getByRole("grid", { name: "Sample rows" }).scrollIntoViewIfNeeded();
  await expect(page.getByRole("grid", { name: "Sample rows" })).toContainText("ordered_on");
  await expectAccessible(page);
  await shot("run-data-errors");
});

test("a thousand steps are edited and shown a screenful at a time", async ({ page, define, dpf, shot }) => {
  const steps = Array.from({ length: 1000 }, (_, index) =>
    sqlStep(`s${index}`, index === 900 ? "select nope" : "select 1"),
  );
  await define(processOn("dw", "wide"), ...steps);
  await dpf(["run", "wide"], { code: 1 });
  await page.goto("/#/runs/1");
  await expect(page.getByText("900 success · 1 failed · 99 skipped")).toBeVisible();
  const rows = page.getByRole("grid", { name: "Steps" }).getByRole("row");
  expect(await rows.count()).toBeLessThan(40);
  await shot("run-thousand");
  await page.getByRole("checkbox", { name: "Only running and problems" }).check();
  await expect(rows).toHaveText([/Step/, /s900/]);

  await page.getByRole("link", { name: "Edit step" }).click();
  await expect(stepNode(page, "s900")).toBeInViewport();
  await field(page, "Go to step").fill("s777");
  await page.getByRole("option", { name: "s777" }).click();
  await expect(stepNode(page, "s777")).toBeInViewport();
  await shot("process-thousand");
  expect(await page.getByRole("figure", { name: "Steps" }).getByRole("button").count()).toBeLessThan(40);
});

test("markup and address characters in names and errors stay text", async ({ page, define }) => {
  const name = "<img src=x onerror=alert(1)> 100% a/b?c#d";
  await define(
    processOn("dw", name, `description = "<b>bold</b>"`),
    sqlStep(name, "select * from [<script>alert(1)</script>]"),
  );
  await page.goto("/#/processes");
  await page.getByText("<b>bold</b>").click();
  await expect(page.getByRole("heading", { name })).toBeVisible();
  await expect(stepNode(page, name)).toBeVisible();
  await button(page, "Run").click();
  await expect(problem(page)).toContainText(`Failed at ${name}`);
  await expect(problem(page)).toContainText("no such table: <script>alert(1)</script>");
  await expect(page.getByRole("main").locator("img[src=x], script, b")).toHaveCount(0);
  await page.getByRole("link", { name: "Edit step" }).click();
  await expect(field(page, "Step name")).toHaveValue(name);
});

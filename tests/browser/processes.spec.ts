import { readFile } from "node:fs/promises";
import path from "node:path";
import { expect, expectAccessible } from "./fixtures";
import { button, choose, field, processOn, save, sqlStep, stepNode, test } from "./support/processes";

const CHAIN = [processOn("dw", "mart"), ...["a", "b", "c"].map((name) => sqlStep(name, "select 1"))];

test("a five-step process is built from an empty catalog and run", async ({ page, define, stored, shot }) => {
  await define();
  await page.goto("/#/processes");
  await expect(page.getByText("No processes yet")).toBeVisible();
  await shot("processes-empty");
  await button(page, "New process").click();
  await field(page, "Name").fill("sales");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Add the first step")).toBeVisible();
  await shot("process-empty");

  const steps = [
    ["create", "SQL", "create table sale (amount integer)"],
    ["load", "SQL", "insert into sale values (5), (7)"],
    ["negatives", "Check", "select * from sale where amount < 0"],
    ["double", "SQL", "update sale set amount = amount * 2"],
    ["tidy", "SQL", "delete from sale where amount = 10"],
  ] as const;
  for (const [name, kind, sql] of steps) {
    if (name === "create") await button(page, kind).click();
    else {
      await button(page, "Add step").click();
      await page.getByRole("menuitem", { name: new RegExp(`^${kind}`) }).click();
    }
    await expect(field(page, "Step name")).toBeFocused();
    await page.keyboard.type(name);
    await field(page, kind === "SQL" ? "SQL" : "Query").fill(sql);
  }
  await page.keyboard.press("Control+Enter");

  await expect(page.getByRole("heading", { name: "Run 1" })).toBeVisible();
  await expect(page.getByText("5 success")).toBeVisible();
  expect((await stored("sales")).step.map(({ name, after }) => [name, after])).toEqual(
    steps.map(([name]) => [name, null]),
  );
});

test("the demo's list and process tabs are accessible, searchable and mark sample history", async ({
  page,
  dpf,
  shot,
}) => {
  test.slow();
  await dpf(["init", "--demo"]);
  await dpf(["run", "exchange_rates"], { code: 1 });
  await dpf(["lock", "raw_load"]);
  await page.goto("/#/processes");
  await expect(page.getByRole("row", { name: /^raw_load/ })).toContainText("Locked");
  await expect(page.getByRole("row", { name: /^exchange_rates/ })).toContainText("Failed");
  await expectAccessible(page);
  await shot("processes");
  await page.getByRole("searchbox", { name: "Search processes" }).fill("their totals");
  await expect(page.getByRole("row")).toHaveCount(2);

  await page.keyboard.press("Control+k");
  await page.keyboard.type("sales_m");
  await page.getByRole("option", { name: "sales_mart Process" }).click();
  await expect(field(page, "Query")).toContainText("customer_id is null");
  await expectAccessible(page);
  await shot("process-check");
  await stepNode(page, "sales").click();
  await expect(field(page, "SQL")).toContainText("mart_sale");
  await shot("process-sql");
  await field(page, "Description").scrollIntoViewIfNeeded();
  await shot("process-shared");

  await page.getByRole("tab", { name: "Settings" }).click();
  await expect(page.getByText(/@PROCESS_ID = \d+/)).toBeVisible();
  await expectAccessible(page);
  await shot("process-settings");

  await page.getByRole("tab", { name: "Runs" }).click();
  await expect(page.getByRole("row").last()).toContainText("Sample");
  const chart = page.getByRole("img", { name: "Duration of each run" });
  await expect(chart.locator("canvas")).toBeVisible();
  await expectAccessible(page);
  await shot("process-runs");
  // Moves along the foot of the bars until it is on one.
  let x = 300;
  await expect(async () => {
    x += 7;
    await chart.click({ position: { x, y: 132 } });
    await expect(page.getByText("made-up sample history. It never ran")).toBeVisible({ timeout: 2000 });
  }).toPass();
});

test("renaming, moving, duplicating and removing steps keep the order right", async ({ page, define, stored }) => {
  await define(...CHAIN, sqlStep("side", "select 1", 'after = ["b"]'));
  const order = async () => (await stored("mart")).step.map(({ name, after }) => (after ? `${name}(${after})` : name));
  await page.goto("/#/processes/mart?step=b");
  // On its way, the name is blank and then that of another step.
  await field(page, "Step name").fill("");
  await field(page, "Step name").pressSequentially("ab");
  await save(page);
  expect(await order()).toEqual(["a", "ab", "c", "side(ab)"]);

  await button(page, "Remove step").click();
  await button(page.getByRole("dialog"), "Remove").click();
  await save(page);
  expect(await order()).toEqual(["a", "c", "side(a)"]);

  await stepNode(page, "c").click();
  await button(page, "Duplicate step").click();
  await button(page, "Move earlier").click();
  await save(page);
  expect(await order()).toEqual(["a", "c_2", "c", "side(a)"]);
});

test("what a step waits for is edited in the graph and in the form, and never in a circle", async ({
  page,
  define,
  stored,
}) => {
  await define(...CHAIN);
  const handle = (name: string, side: string) =>
    stepNode(page, name).locator(`xpath=../*[contains(@class, "${side}")]`);
  await page.goto("/#/processes/mart?step=c");
  await page.getByTitle("Disconnect b from c").click();
  await expect(field(page, "Runs after")).toHaveAttribute("placeholder", "Nothing: it starts at once");
  await handle("a", "source").dragTo(handle("c", "target"));
  await handle("b", "source").dragTo(handle("a", "target"));
  await expect(page.getByText("b already runs after a")).toBeVisible();
  await page.keyboard.press("Control+s");
  await expect.poll(async () => (await stored("mart")).step.map(({ after }) => after)).toEqual([null, null, ["a"]]);

  await stepNode(page, "c").click();
  await choose(page, field(page, "Runs after"), "b");
  await save(page);
  expect((await stored("mart")).step[2]?.after).toEqual(["a", "b"]);
  await stepNode(page, "a").click();
  await field(page, "Runs after").click();
  await expect(page.getByText("No other step can come before this one")).toBeVisible();
});

test("a refused save shows each problem at its field and node, and loses nothing", async ({
  page,
  define,
  stored,
  native,
  shot,
}) => {
  await define(...CHAIN);
  await page.goto("/#/processes/mart?step=b");
  await field(page, "Time-out").fill("soon");
  await field(page, "Retries").fill("2");
  await field(page, "Delay before a retry").fill("5s");
  for (const name of ["Critical", "Enabled", "One transaction"]) {
    await page.getByRole("switch", { name }).press("Space");
  }
  await page.getByRole("checkbox", { name: "UAT" }).uncheck();
  await stepNode(page, "c").click();
  await field(page, "SQL").fill(" ");
  await page.getByRole("tab", { name: "Settings" }).click();
  await button(page, "Save").click();

  await expect(field(page, "Time-out")).toHaveAccessibleDescription(/`soon` is not a length of time/);
  await expect(field(page, "Time-out")).toBeInViewport();
  await expect(page.getByRole("img", { name: "Has a problem" })).toHaveCount(2);
  await expectAccessible(page);
  await shot("process-problems");
  expect(native.unsaved).toBe(true);
  await field(page, "Time-out").fill("30m");
  await button(page.getByRole("alert"), "c").click();
  await field(page, "SQL").fill("select 3");

  await page.getByRole("main").getByRole("link", { name: "Processes" }).click();
  await button(page, "Keep editing").click();
  await save(page);
  expect((await stored("mart")).step[1]).toMatchObject({
    timeout: "30m",
    retries: 2,
    retry_delay: "5s",
    critical: false,
    enabled: false,
    transaction: false,
    environments: ["development", "staging", "production"],
  });
});

test("a save keeps a colleague's change to another setting, and is refused over one to the same", async ({
  page,
  define,
  stored,
  shot,
}) => {
  await define(...CHAIN);
  await page.goto("/#/processes/mart");
  await field(page, "SQL").fill("select 'mine'");
  await define(...CHAIN, '[[process.email]]\non = "error"\nto = ["oncall@example.com"]');
  await save(page);
  expect(await stored("mart")).toMatchObject({ step: [{ sql: "select 'mine'" }, {}, {}], email: [{ on: "error" }] });

  await field(page, "SQL").fill("select 'mine again'");
  await define(processOn("dw", "mart"), sqlStep("a", "select 'theirs'"));
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toContainText("You both changed step a › sql");
  await expect(page.getByRole("figure", { name: "Their change" })).toContainText("theirs");
  await expect(field(page, "SQL")).toHaveText("select 'mine again'");
  expect((await stored("mart")).step).toMatchObject([{ sql: "select 'theirs'" }]);
  await shot("process-conflict");
  await button(page, "Save, with mine where we differ").click();
  await expect.poll(async () => (await stored("mart")).step[0]).toMatchObject({ sql: "select 'mine again'" });
});

test("settings take typed parameters and dependencies, and a new name", async ({ page, define, stored }) => {
  await define(...CHAIN, processOn("dw", "raw"), sqlStep("a", "select 1"));
  await page.goto("/#/processes/mart?tab=settings");
  const parameters = [
    ["days", "Number", "many"],
    ["code", "Text", "007"],
    ["full", "True or false"],
  ] as const;
  for (const [index, [name, type, value]] of parameters.entries()) {
    await button(page, "Add parameter").click();
    const row = page.getByRole("group", { name: `Parameter ${index + 1}` });
    await field(row, "Parameter").fill(name);
    await choose(page, field(row, "Type"), type);
    if (value) await field(row, "Default").fill(value);
  }
  await button(page, "Add dependency").click();
  await choose(page, field(page, "Process"), "raw");
  await field(page, "Succeeded within").fill("24h");
  await field(page, "Name").fill("sales mart");
  await button(page, "Save").click();
  await expect(field(page, "Default").first()).toHaveAccessibleDescription("Enter a number");
  await field(page, "Default").first().fill("30");
  await save(page);

  await expect(page.getByRole("heading", { name: "sales mart" })).toBeVisible();
  expect(await stored("sales mart")).toMatchObject({
    parameters: { days: 30, code: "007", full: false },
    depends_on: [{ process: "raw", within: "24h" }],
  });
  await button(page, "Run").click();
  await button(page.getByRole("dialog"), "Run").click();
  await expect(page.getByRole("dialog")).toContainText("depends on `raw`, which has not succeeded yet");
});

test("a process is locked, duplicated, exported and deleted", async ({ page, define, stored, home, queuePath }) => {
  await define(...CHAIN);
  const act = async (name: string) => {
    await button(page, "More actions").click();
    await page.getByRole("menuitem", { name }).click();
  };
  await page.goto("/#/processes/mart");
  await button(page, "Lock against new runs").click();
  await expect(page.getByText(/^Locked/)).toBeVisible();
  await button(page, "Run").click();
  await expect(page.getByText("Unlock it to allow runs")).toBeVisible();
  await button(page, "Unlock").click();
  await expect(page.getByText(/^Locked/)).toBeHidden();

  await act("Duplicate");
  await button(page, "Create").click();
  await expect(page.getByRole("heading", { name: "mart_copy" })).toBeVisible();
  expect((await stored("mart_copy")).step).toEqual((await stored("mart")).step);

  queuePath(path.join(home, "copy.toml"));
  await act("Export to a file");
  await expect(page.getByText("Exported mart_copy")).toBeVisible();
  expect(await readFile(path.join(home, "copy.toml"), "utf8")).toContain('name = "mart_copy"');

  await act("Delete");
  await button(page.getByRole("dialog"), "Delete").click();
  await expect(page.getByRole("grid", { name: "Processes" }).getByRole("row")).toHaveText([/Process/, /^mart3/]);
});

test("the editor completes the connection's tables and their columns", async ({ page, define, dpf }) => {
  await define(processOn("dw", "mart"), sqlStep("a", "create table invoice_line (net_amount integer)"));
  await dpf(["run", "mart"]);
  await page.goto("/#/processes/mart");
  for (const [text, suggestion] of [
    ["select * from invoice_", "invoice_line"],
    ["select * from invoice_line l where l.", "net_amount"],
  ] as const) {
    await field(page, "SQL").fill(text);
    await expect(async () => {
      await page.keyboard.press("Control+Space");
      await expect(page.getByRole("option", { name: suggestion })).toBeVisible({ timeout: 500 });
    }).toPass();
  }
});

test("production asks before a run", async ({ page, define, engine }) => {
  await define(...CHAIN);
  await page.goto("/#/processes");
  await button(page, "Run mart").waitFor();
  await engine.call("set_environment", "production");
  await page.reload();
  await button(page, "Run mart").click();
  await expect(page.getByRole("dialog")).toContainText("This is the production catalog");
  await button(page, "Cancel").click();
  expect(await engine.call("list_runs", { process: null, before: null, limit: 1 })).toEqual([]);
  await button(page, "Run mart").click();
  await button(page.getByRole("dialog"), "Run").click();
  await expect(page.getByText("3 success")).toBeVisible();
});

test("the list shows when a scheduled process is next due", async ({ page, define }) => {
  const schedule = '[[schedule]]\nname = "leap"\nprocess = "mart"\ncron = "0 12 29 2 *"\ntime_zone = "UTC"';
  await define(...CHAIN, schedule);
  await page.goto("/#/processes");
  await expect(page.getByRole("row", { name: /^mart/ }).locator("time")).toHaveAttribute("datetime", /-02-29T12:00/);
});

test("a process step and a check's business error are picked from the catalog", async ({ page, define, stored }) => {
  await define('[[business_error]]\nnumber = 51001\nmessage = "Orphans"', ...CHAIN, processOn("dw", "nightly"));
  await page.goto("/#/processes/nightly");
  await button(page, "Process").click();
  await choose(page, field(page, "Process to run"), "mart");
  await button(page, "Add step").click();
  await page.getByRole("menuitem", { name: /^Check/ }).click();
  await field(page, "Query").fill("select 1");
  await choose(page, field(page, "Business error"), "51001 · Orphans");
  await save(page);
  expect((await stored("nightly")).step).toMatchObject([
    { kind: "process", process: "mart" },
    { kind: "check", error: 51001 },
  ]);
});

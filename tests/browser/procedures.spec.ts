import { withPostgres } from "../support/scratch-database.mjs";
import { expect, expectAccessible } from "./fixtures";
import { test as base, button, choose, field, processOn, save, sqlStep } from "./support/processes";

const PROCEDURE = `create procedure load_orders(
  region text, inout last_id integer, inout rows_inserted integer, transform_run_id integer, batch integer default 3
) language plpgsql as $$
begin
  for i in 1..500 loop raise notice 'order % of % in run %', i, region, transform_run_id; end loop;
  last_id := last_id + batch;
  rows_inserted := batch;
end $$`;

/** Adds a connection `pg` to a database of the test's own, which holds the procedure. */
const test = base.extend<{ postgres: undefined }>({
  postgres: ({ define }, use) =>
    withPostgres(async (url, { run }) => {
      await run(`${PROCEDURE}; create table orders (modified timestamp)`);
      await define(`[[connection]]\nname = "pg"\nurl = "${url}"`);
      await use(undefined);
    }),
});

test.describe("on PostgreSQL", () => {
  test.skip(!process.env.DPF_TEST_POSTGRES, "DPF_TEST_POSTGRES is not set");

  test("a procedure's form comes from its signature, and its saved value is edited and reset", async ({
    page,
    postgres: _,
    define,
    dpf,
    stored,
    shot,
  }) => {
    await define(processOn("pg", "orders"));
    await page.goto("/#/processes/orders");
    await button(page, "Procedure").click();
    await choose(page, field(page, "Procedure"), "public.load_orders");
    await expect(field(page, "Value of batch")).toHaveAttribute("placeholder", "Default: 3");
    await expect(page.getByText("Logged as the number of rows inserted")).toBeVisible();
    await field(page, "Value of region").fill("EU");
    await field(page, "Value of last_id").fill("10");
    await button(page, "Options for last_id").click();
    await field(page, "No-work value").fill("-1");
    await expectAccessible(page);
    await shot("procedure");
    await button(page, "View source").click();
    await expect(field(page, "Source")).toContainText("rows_inserted := batch");
    await button(page.getByRole("dialog"), "Close").click();
    await button(page, "Save and run").click();

    await expect(page.getByRole("figure", { name: "Inputs" })).toContainText("last_id = 10");
    await expect(page.getByRole("figure", { name: "Outputs" })).toContainText("last_id = 13");
    expect((await stored("orders")).step[0]).toMatchObject({
      parameters: { region: "EU", last_id: { value: 10, override: false, scope: "local", no_work_value: -1 } },
    });
    const messages = page.getByRole("grid", { name: "Messages" });
    expect(await messages.getByRole("row").count()).toBeLessThan(50);
    await messages.scrollIntoViewIfNeeded();
    await shot("procedure-run");
    await page.getByRole("searchbox", { name: "Search messages" }).fill("order 499");
    await expect(messages.getByRole("row")).toHaveText([/Message/, /order 499 of EU in run 1/]);

    await page.goto("/#/processes/orders?tab=values");
    const row = page.getByRole("row", { name: /last_id/ });
    await button(row, "Edit last_id").click();
    await field(page, "Value").fill("100");
    await page.keyboard.press("Enter");
    await expect(row).toContainText("100");
    await dpf(["run", "orders"]);
    await expect(row).toContainText("103");
    await button(row, "Reset last_id").click();
    await button(page.getByRole("dialog"), "Reset").click();
    await expect(page.getByText("No saved values")).toBeVisible();
  });

  test("a filter's table and column are picked, and a parameter that is gone is flagged", async ({
    page,
    postgres: _,
    define,
    stored,
  }) => {
    const step =
      'name = "load"\nkind = "procedure"\nprocedure = "load_orders"\nparameters = { "@Region" = "EU", old = 1 }';
    await define(processOn("pg", "orders"), `[[process.step]]\n${step}`);
    await page.goto("/#/processes/orders");
    await expect(field(page, "Value of region")).toHaveValue("EU");
    await expect(field(page, "Value of old")).toHaveAccessibleDescription("The procedure has no such parameter");
    await button(page, "Remove old").click();
    await choose(page, field(page, "Filter"), /modified since/);
    await choose(page, field(page, "Table"), "public.orders");
    await choose(page, field(page, "Column"), "modified");
    await save(page);
    const [saved] = (await stored("orders")).step;
    expect(saved).toHaveProperty("parameters", { "@Region": "EU" });
    expect(saved).toHaveProperty("filter", { strategy: "modified_since", table: "public.orders", column: "modified" });
    await button(page, "Run").click();
    await expect(page.getByText("public.orders has nothing new")).toBeVisible();
  });
});

base(
  "a value in doubt is settled by saying whether the work was kept",
  async ({ page, define, engine, inCatalog, shot }) => {
    await define(processOn("dw", "orders"), sqlStep("load", "select 1"));
    await page.goto("/#/processes/orders?tab=values");
    await expect(page.getByText("No saved values")).toBeVisible();
    await engine.call("set_saved_value", { process: "orders", value: { step: "load", name: "last_id", value: "10" } });
    // What recovery leaves when a runner dies while committing.
    await inCatalog("update Saved_Value set Is_Doubted = 1, Doubted_Text = '13'");
    await page.reload();
    await expect(button(page, "It was not kept: use 10")).toBeVisible();
    await expectAccessible(page);
    await shot("saved-values");
    await button(page, "It was kept: use 13").click();
    await expect
      .poll(() => engine.call("list_saved_values", "orders"))
      .toMatchObject([{ value: "13", doubted: false }]);
  },
);

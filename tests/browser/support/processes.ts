import { writeFile } from "node:fs/promises";
import path from "node:path";
import type { Locator, Page } from "@playwright/test";
import type { Process } from "../../../ui/src/api/bindings";
import { test as base } from "../fixtures";

export const ENDLESS_SQL = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n";

/** A step of kind `sql` in TOML; `more` is further lines. */
export const sqlStep = (name: string, sql: string, more = "") =>
  `[[process.step]]\nname = ${JSON.stringify(name)}\nkind = "sql"\nsql = ${JSON.stringify(sql)}\n${more}\n`;

export const processOn = (connection: string, name: string, more = "") =>
  `[[process]]\nname = ${JSON.stringify(name)}\nconnection = "${connection}"\n${more}\n`;

interface Fixtures {
  /** Applies TOML to a fresh catalog that has a SQLite connection named `dw`. */
  define: (...toml: string[]) => Promise<void>;
  stored: (name: string) => Promise<Process>;
  /** Changes the catalog's own tables, as another program would. */
  inCatalog: (sql: string) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  define: async ({ dpf, home }, use) => {
    await dpf(["init"]);
    await use(async (...toml) => {
      await writeFile(
        path.join(home, "test.toml"),
        ['[[connection]]\nname = "dw"\nurl = "sqlite:dw.db"', ...toml].join("\n"),
      );
      await dpf(["apply", "test.toml"]);
    });
  },
  inCatalog: ({ dpf, engine, home }, use) =>
    use(async (sql) => {
      // To a second catalog, the test's own is a database like any other.
      const url = JSON.stringify(`sqlite:${(await engine.call("startup", null)).default_location}`);
      const toml = [`[[connection]]\nname = "first"\nurl = ${url}`, processOn("first", "edit"), sqlStep("edit", sql)];
      await writeFile(path.join(home, "edit.toml"), toml.join("\n"));
      for (const command of [["init"], ["apply", "edit.toml"], ["run", "edit"]]) {
        await dpf([...command, "--catalog", "second.db"]);
      }
    }),
  stored: ({ engine }, use) =>
    use(async (name) => (await engine.call("get_definition", { kind: "process", name })).definition.value as Process),
});

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });

export const field = (within: Page | Locator, name: string) =>
  within.getByRole("textbox", { name, exact: true }).or(within.getByRole("combobox", { name, exact: true }));

export async function choose(page: Page, input: Locator, option: string | RegExp) {
  await input.click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

export const stepNode = (page: Page, name: string) =>
  page.getByRole("figure", { name: "Steps" }).getByTitle(name, { exact: true });

export async function save(page: Page) {
  await button(page, "Save").click();
  await button(page, "Save").waitFor({ state: "detached" });
}

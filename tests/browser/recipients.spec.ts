import { writeFile } from "node:fs/promises";
import path from "node:path";
import { startSmtpServer } from "../support/smtp-server.mjs";
import { expect, expectAccessible, test } from "./fixtures";

async function listed(dpf) {
  const people = JSON.parse((await dpf(["recipients", "list", "--json"])).stdout);
  return Object.fromEntries(people.map(({ email, name, groups }) => [email, { name, groups }]));
}

const DEFINITIONS = `
[[connection]]
name = "dw"
url = "sqlite:dw.db"

[[recipient]]
email = "controller@example.com"
name = "Controller"
groups = ["finance"]

[[recipient]]
email = "deputy@example.com"
name = "Deputy controller"

[[report]]
code = "SALES"
name = "Daily sales"
connection = "dw"
folder = "reports"
bcc = ["controller@example.com"]
sheet = [{ name = "All", sql = "select 1" }]

[[process]]
name = "ledger"
connection = "dw"
step = [{ name = "load", kind = "sql", sql = "select 1" }]
email = [{ on = "error", to = ["controller@example.com"] }, { on = "success", cc = ["finance"] }]
`;

async function withDefinitions(dpf, home, environment = "development") {
  await writeFile(path.join(home, "definitions.toml"), DEFINITIONS);
  await dpf(["init", "--environment", environment]);
  await dpf(["apply", "definitions.toml"]);
}

test("a leaver's successor gets everything, with one search and one dialog", async ({ page, dpf, home, shot }) => {
  await withDefinitions(dpf, home);
  const before = (await dpf(["export"])).stdout;
  await page.goto("/#/recipients");
  await page.getByRole("searchbox", { name: "Search people" }).fill("controller@");
  await page.getByRole("gridcell", { name: "Controller", exact: true }).click();
  const gets = page.getByRole("grid", { name: "What controller@example.com gets" });
  await expect(gets.getByRole("row")).toContainText([
    /Process or report/,
    /Daily sales/,
    /On failure/,
    /Group finance/,
  ]);

  await page.getByRole("button", { name: "Replace", exact: true }).click();
  const dialog = page.getByRole("dialog", { name: "Replace Controller" });
  await dialog.getByLabel("Successor").fill("dep");
  await page.getByRole("option", { name: /Deputy controller/ }).click();
  await expect(dialog.getByRole("row")).toContainText([/successor/, /New, as Bcc/, /New, as To/, /New, as Cc/]);
  await expectAccessible(page);
  await shot("recipients-replace");
  await dialog.getByRole("button", { name: "Replace everywhere" }).click();

  await expect(page.getByText("Replaced by deputy@example.com")).toBeVisible();
  await shot("recipients-replaced");
  expect(await listed(dpf)).toEqual({ "deputy@example.com": { name: "Deputy controller", groups: ["finance"] } });
  expect((await dpf(["recipients", "show", "deputy@example.com"])).stdout).toMatch(
    /Daily sales +bcc directly\n.*failure.* to directly\n.*success.* cc through finance/,
  );

  await page.getByRole("tab", { name: "Replacements" }).click();
  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByRole("button", { name: "Undo replacement" }).click();
  await expect(page.getByRole("gridcell", { name: /Undone/ })).toBeVisible();
  expect((await dpf(["export"])).stdout).toBe(before);
});

test("m1: pasted text is previewed, imported, exported and read back", async ({ page, dpf, home, queuePath, shot }) => {
  await dpf(["init"]);
  await page.goto("/#/recipients");
  await expect(page.getByText("No recipients yet")).toBeVisible();
  await shot("recipients-empty");
  await page.getByRole("button", { name: "Import" }).last().click();
  const dialog = page.getByRole("dialog", { name: "Import recipients" });
  await dialog
    .getByLabel("Paste from Outlook or Excel")
    .fill('Desk, Payroll <payroll@example.com>; "Ops; Night" <night@example.com>; PAYROLL@example.com; Front Office;');
  await dialog.getByLabel("Add everyone to a group").fill("office");
  await expect(dialog.getByText("New groups: office")).toBeVisible();
  await expect(dialog.getByRole("row")).toContainText([
    /NewDesk, Payroll/,
    /NewOps; Night/,
    /Duplicate/,
    /InvalidFront Office/,
  ]);
  expect(await listed(dpf)).toEqual({});
  await expectAccessible(page);
  await shot("recipients-import");
  await dialog.getByRole("button", { name: "Import 2 people" }).click();
  await expect(page.getByRole("grid", { name: "People" }).getByRole("row")).toContainText([
    /Desk, Payroll/,
    /Ops; Night/,
  ]);

  const file = path.join(home, "people.xlsx");
  queuePath(file);
  await page.getByRole("button", { name: "Export" }).click();
  await expect(page.getByText("Exported 2 people")).toBeVisible();
  queuePath(file);
  await page.getByRole("button", { name: "Import" }).click();
  await dialog.getByRole("button", { name: "Browse" }).click();
  await expect(dialog.getByText("Unchanged 2")).toBeVisible();
  await shot("recipients-import-file");

  await dialog.getByRole("combobox", { name: "Name", exact: true }).click();
  await page.getByRole("option", { name: "Groups" }).click();
  await expect(dialog.getByText("Changed 2", { exact: true })).toBeVisible();
});

test("the grid sets To, Cc and Bcc in one click, for people and groups", async ({ page, dpf, shot }) => {
  await dpf(["init", "--demo"]);
  await page.goto("/#/recipients?tab=grid");
  const cell = (name) => page.getByRole("button", { name: `${name}, exchange_rates, On failure`, exact: true });
  const shown = async () => (await dpf(["recipients", "show", "internal-audit@example.com"])).stdout;
  await cell("Cc: internal-audit@example.com").click();
  await expect(cell("Cc: internal-audit@example.com")).toHaveAttribute("aria-pressed", "true");
  expect(await shown()).toMatch(/exchange_rates +cc directly/);
  await expect(cell("Bcc: data-team@example.com")).toHaveAttribute("title", "To through the group dba");
  await expectAccessible(page);
  await shot("recipients-grid");

  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Space");
  await expect.poll(shown).toMatch(/exchange_rates +bcc directly/);
  await expect(cell("Bcc: internal-audit@example.com")).toHaveAttribute("aria-pressed", "true");
  await page.keyboard.press("Space");
  await expect.poll(shown).toContain("On no list");

  await page.getByRole("radiogroup", { name: "Rows" }).getByText("Groups").click();
  await cell("To: sales").click();
  await expect(cell("To: sales")).toHaveAttribute("aria-pressed", "true");
  expect((await dpf(["recipients", "show", "sales-north@example.com"])).stdout).toContain("to through sales");
});

test("people and groups are found, added and edited", async ({ page, dpf, shot }) => {
  await dpf(["init", "--demo"]);
  await page.goto("/#/recipients");
  await expect(page.getByRole("gridcell", { name: "Accounts payable" })).toBeVisible();
  await expectAccessible(page);
  await shot("recipients-people");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("data team");
  await page.getByRole("option", { name: /Data team/ }).click();
  await expect(page.getByRole("heading", { name: "Data team" })).toBeVisible();
  await expectAccessible(page);
  await shot("recipients-person");

  await page.getByRole("button", { name: "Add person" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Email address").fill("ONCALL@example.com");
  await dialog.getByRole("button", { name: "Add", exact: true }).click();
  await expect(dialog.getByLabel("Email address")).toHaveAccessibleDescription(/already a recipient/);
  await dialog.getByLabel("Email address").fill("Buying@example.com");
  await dialog.getByLabel("Name").fill("<b>Buying</b>");
  await dialog.getByLabel("Groups").fill("purchasing");
  await page.keyboard.press("Enter");
  await dialog.getByRole("button", { name: "Add", exact: true }).click();
  await expect(page.getByRole("heading", { name: "<b>Buying</b>" })).toBeVisible();

  await page.getByRole("link", { name: "purchasing" }).click();
  await page.getByRole("combobox", { name: "Add a member" }).fill("treasury@example.com");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await expect(page.getByRole("link", { name: "Treasury" })).toBeVisible();
  await page.getByRole("combobox", { name: "Add a notification" }).fill("nightly");
  await page.getByRole("option", { name: "nightly, On failure" }).click();
  await expect(page.getByRole("link", { name: "nightly" })).toBeVisible();
  await expectAccessible(page);
  await shot("recipients-group");
  expect((await dpf(["recipients", "show", "buying@example.com"])).stdout).toMatch(/nightly +to through purchasing/);
});

test("a refused address is flagged, can be filtered for, and corrected", async ({ page, dpf, home, shot }) => {
  await withDefinitions(dpf, home, "production");
  const smtp = await startSmtpServer({ refuse: ["controller@example.com"] });
  try {
    const settings = `[smtp]\nhost = "127.0.0.1"\nport = ${smtp.port}\nsecurity = "none"\nfrom = "etl@example.com"`;
    await writeFile(path.join(home, "smtp.toml"), settings);
    await writeFile(path.join(home, "dw.db"), "");
    await dpf(["apply", "smtp.toml"]);
    await dpf(["run", "ledger"]);
  } finally {
    await smtp.stop();
  }
  await page.goto("/#/recipients");
  await page.getByRole("combobox", { name: "Filter by state" }).click();
  await page.getByRole("option", { name: "Refused by the server" }).click();
  await expect(page.getByText("1 person")).toBeVisible();
  await page.getByRole("gridcell", { name: "Refused" }).click();
  await expect(page.getByText("No such mailbox")).toBeVisible();
  await shot("recipients-refused");

  await page.getByRole("button", { name: "Edit person" }).click();
  await page.getByRole("dialog").getByLabel("Email address").fill("controlling@example.com");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Nobody matches")).toBeVisible();
  await expect(page.getByRole("grid", { name: "What controlling@example.com gets" }).getByRole("row")).toHaveCount(4);
});

test("20,000 people are paged, searched and edited in bulk", async ({ page, dpf, home, shot }) => {
  test.slow();
  const rows = Array.from({ length: 20_000 }, (_, n) => `p${n}@example.com,Clerk ${String(n).padStart(5, "0")}`);
  await writeFile(path.join(home, "many.csv"), `Email,Name\n${rows.join("\n")}`);
  await dpf(["init"]);
  await dpf(["recipients", "import", "many.csv"]);
  await page.goto("/#/recipients");
  await expect(page.getByText("20,000 people")).toBeVisible();
  const table = page.getByRole("grid", { name: "People" });
  await table.press("End");
  await expect(table.getByText("Clerk 00102")).toBeAttached();
  expect(await table.getByRole("row").count()).toBeLessThan(60);

  await page.getByRole("searchbox", { name: "Search people" }).fill("p19 clerk");
  await expect(page.getByText("1,111 people")).toBeVisible();
  await page.getByRole("checkbox", { name: "Select all" }).check();
  await page.getByRole("checkbox", { name: "Select p19@example.com" }).uncheck();
  await shot("recipients-bulk");
  await page.getByRole("button", { name: "Add to group" }).click();
  await page.getByRole("dialog").getByLabel("Group").fill("late");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Changed 1,110 people")).toBeVisible({ timeout: 30_000 });
  expect(JSON.parse((await dpf(["recipients", "list", "--group", "late", "--json"])).stdout)).toHaveLength(1_110);
});

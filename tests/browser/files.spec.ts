import { mkdir, readdir, utimes, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, expectAccessible, test } from "./fixtures";

const CONNECTION = `[[connection]]\nname = "dw"\nurl = "sqlite:dw.db"\n[[process]]\nname = "intake"\nconnection = "dw"\n`;

async function deliver(home: string, name: string, content: string): Promise<string> {
  const file = path.join(home, name);
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, content);
  await utimes(file, 1, 1);
  return file;
}

function fileStep(table: string): string {
  return `[[process.step]]\nname = "load"\nkind = "file"\npattern = "inbox/*.csv"\narchive = "archive"\ntable = "${table}"\n`;
}

test("a sample file becomes a table and a step", async ({ page, dpf, home, queuePath, shot }) => {
  await dpf(["init"]);
  const first = `[[process.step]]\nname = "first"\nkind = "sql"\nsql = "select 1"\n`;
  await dpf(["apply", await deliver(home, "defs.toml", CONNECTION + first)]);
  const rows =
    "Customer No;Name;Balance;Since\n00742;Harbour Supplies;1.480,50;06/07/2026\n00743;Old Town Tools;7,25;01/02/2025\n";
  queuePath(await deliver(home, "inbox/Customer_2026-12-28.csv", rows));

  await page.goto("/#/processes/intake?tab=files");
  await expect(page.getByText("No files yet")).toBeVisible();
  await shot("files-empty");
  await page.getByRole("link", { name: "Go to the steps" }).click();
  await page.getByRole("button", { name: "Add step" }).click();
  await page.getByRole("menuitem", { name: /^File/ }).click();
  await expect(page.getByText("Pick a file to see how it is read")).toBeVisible();
  await shot("file-step-empty");
  await page.getByRole("button", { name: "Pick a sample file" }).click();
  await expect(page.getByRole("textbox", { name: "Files" })).toHaveValue(path.join(home, "inbox", "Customer_*.csv"));
  await expect(page.getByText("There is no table customer yet.")).toBeVisible();
  await page.getByRole("button", { name: "Create the table" }).click();
  await expect(page.getByRole("dialog")).toContainText('"customer_no" text');
  await expectAccessible(page);
  await shot("file-create-table");
  await page.getByRole("button", { name: "Create", exact: true }).click();

  await expect(page.getByRole("alert").filter({ hasText: "2 of 2 rows do not fit" })).toContainText("date_format");
  await page.getByLabel("Date format").first().fill("%d/%m/%Y");
  await expect(page.getByText("Every value in 2 rows fits its column.")).toBeVisible();
  await expect(page.getByRole("grid", { name: "Rows of the sample" })).toContainText(
    "00742Harbour Supplies1480.502026-07-06",
  );
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect.poll(async () => (await dpf(["export"])).stdout).toContain("date_format");
  expect(JSON.parse((await dpf(["run", "intake", "--json"])).stdout).steps[1].rows.inserted).toBe(2);
});

test("the mapping marks problems, and choices in it are saved", async ({ page, dpf, engine, home, shot }) => {
  await dpf(["init"]);
  await dpf(["apply", await deliver(home, "defs.toml", CONNECTION + fileStep("item"))]);
  await engine.call("startup", null);
  await engine.call("create_file_table", {
    connection: "dw",
    sql: "create table item (id int not null, code varchar(4), price decimal(6,2))",
  });
  await deliver(home, "inbox/a.csv", "Item No,Code,Price,Remark\n1,AB,7.25,new\n2,ABCDEFG,1480.5,\n3,,0.99,\n");

  await page.goto("/#/processes/intake");
  await expect(page.getByText("It has no `id`, which the table requires")).toBeVisible();
  await page.getByRole("grid", { name: "Rows of the sample" }).scrollIntoViewIfNeeded();
  await shot("file-step-unmatched");
  for (const [header, choice] of [
    ["Item No", "id"],
    ["Remark", "Leave out"],
  ]) {
    await page.getByLabel(`Table column for ${header}`).click();
    await page.getByRole("option", { name: choice, exact: true }).click();
  }
  await expect(page.getByRole("alert")).toContainText("line 3, column code: `ABCDEFG` has 7 characters");
  await expectAccessible(page);
  await page.getByRole("grid", { name: "Rows of the sample" }).scrollIntoViewIfNeeded();
  await shot("file-step-bad-row");
  await page.getByLabel("Bad rows allowed").fill("1");
  await shot("file-step-rules");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect
    .poll(async () => (await dpf(["export"])).stdout)
    .toContain('rename = { "Item No" = "id" }\nignore = ["Remark"]');
});

test("the demo's files are listed, and one is loaded again on request", async ({ page, dpf, home, shot }) => {
  await dpf(["init", "--demo"]);
  await dpf(["run", "till_files"]);
  await page.goto("/#/processes/till_files?tab=files");
  const files = page.getByRole("grid", { name: "Files" });
  await expect(files.getByRole("row").filter({ hasText: "Till_2026-12-30.csv" })).toContainText("Partly loaded");
  await expectAccessible(page);
  await shot("files");
  await page.getByRole("searchbox", { name: "Search by file name" }).fill("12-30");
  await expect(files.getByText("Till_2026-12-28.csv")).toBeHidden();
  await files.getByText("Till_2026-12-30.csv").click();
  await expect(page.getByRole("dialog")).toContainText("`two` is not a number");
  await expectAccessible(page);
  await shot("file-details");
  await page.getByRole("button", { name: "Load again" }).click();
  await page
    .getByRole("dialog", { name: /again\?$/ })
    .getByRole("button", { name: "Load again" })
    .click();
  await expect(page.getByText("The next run of till_files loads Till_2026-12-30.csv again.")).toBeVisible();
  expect(await readdir(home, { recursive: true })).toContainEqual(expect.stringMatching(/inbox.Till_2026-12-30\.csv$/));
});

test("a load shows its progress and can be cancelled", async ({ page, dpf, engine, home, shot }) => {
  await dpf(["init"]);
  await dpf(["apply", await deliver(home, "defs.toml", CONNECTION + fileStep("item"))]);
  await engine.call("startup", null);
  const endless = "with recursive n (i) as (select 1 union all select i + 1 from n) select count(*) from n";
  const sql = `create table item (id int); create trigger stall after insert on item when new.id = 20000 begin select (${endless}); end`;
  await engine.call("create_file_table", { connection: "dw", sql });
  await deliver(home, "inbox/a.csv", "id\n1\n");
  await deliver(home, "inbox/b.csv", `id\n${Array.from({ length: 200_000 }, (_, id) => id).join("\n")}`);
  const run = await engine.call("start_run", { process: "intake", resume: false, from: null, set: {} });

  await page.goto(`/#/runs/${run}`);
  await expect(page.getByRole("progressbar", { name: "Progress of b.csv" })).toBeVisible();
  await page.getByRole("grid", { name: "Files of this run" }).scrollIntoViewIfNeeded();
  await shot("file-progress");
  await page.getByRole("button", { name: /^Cancel/ }).click();
  await page.getByRole("dialog").getByRole("button").last().click();
  await expect(page.getByRole("grid", { name: "Files of this run" })).toContainText("Stopped");
  await expectAccessible(page);
});

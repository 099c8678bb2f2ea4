import { writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, expectAccessible } from "./fixtures";
import { button, field, processOn, sqlStep, test } from "./support/processes";

const mart = (a: string, b = "select 2") => [processOn("dw", "mart"), sqlStep("a", a), sqlStep("b", b)];

test("the audit trail shows who changed what, and restores an earlier version", async ({
  page,
  dpf,
  define,
  stored,
  home,
  shot,
}) => {
  await page.goto("/#/audit");
  await expect(page.getByText("No changes yet")).toBeVisible();
  await shot("audit-empty");

  await define(...mart("insert into mart_sale\nselect * from stage_order\nwhere amount > 0"));
  const people = Array.from({ length: 1200 }, (_, number) => `person${number}@example.com,staff`);
  await writeFile(path.join(home, "people.csv"), ["Email,Groups", ...people].join("\n"));
  await dpf(["recipients", "import", "people.csv"]);
  await define(...mart("insert into mart_sale\nselect * from stage_order\nwhere amount > 100"));
  const list = page.getByRole("grid", { name: "Changes" });
  await expect(list.getByRole("row")).toHaveCount(6);
  await expectAccessible(page);
  await shot("audit");

  await list.getByText("Changed step a").click();
  await expect(page.getByRole("figure", { name: "Difference" })).toContainText("+where amount > 100");
  await expect(page.getByText("Same as now")).toBeVisible();
  await expectAccessible(page);
  await shot("audit-entry");
  await button(page, "Restore the version before").click();
  await expect(page.getByRole("figure", { name: "What restoring changes" })).toContainText("+where amount > 0");
  await shot("audit-restore");
  await button(page.getByRole("dialog"), "Restore").click();
  await expect(list.getByRole("row")).toHaveCount(7);
  expect((await stored("mart")).step[0]).toMatchObject({ sql: expect.stringContaining("amount > 0") });

  await list.getByText("1,200 recipients").click();
  await page.getByRole("searchbox").fill("person1199");
  await expect(list.getByRole("row")).toHaveCount(2);

  await dpf(["delete", "process", "mart"]);
  await page.goto("/#/audit?kind=process&name=mart");
  await page.getByRole("searchbox").fill("");
  await button(page, "Restore").click();
  await button(page.getByRole("dialog"), "Restore").click();
  await page.getByRole("link", { name: "mart", exact: true }).click();
  await page.getByRole("tab", { name: "Changes" }).click();
  await expect(list.getByRole("row")).toHaveCount(6);
  await list.getByText("Changed step a").first().click();
  await expect(page.getByRole("figure", { name: "Difference" })).toContainText("-where amount > 100");
  await expectAccessible(page);
  await shot("audit-process-tab");
});

test("the second save of a process shows the first one's change, and keeps both", async ({
  page,
  define,
  stored,
  shot,
}) => {
  await define(...mart("select 1"));
  for (const [address, label, theirs] of [
    ["/#/processes/mart", "Save", mart("select 1", "select 'theirs'")],
    ["/#/bench?process=mart&step=a", "Save step", mart("select 'theirs'", "select 'theirs'")],
  ] as const) {
    await page.goto(address);
    await page.reload();
    await field(page, "SQL").fill(`select '${label}'`);
    await define(...theirs);
    await button(page, label).click();
    const dialog = page.getByRole("dialog", { name: "mart was changed after you opened it" });
    await expect(dialog.getByRole("figure", { name: "Their change" })).toContainText("theirs");
    await expectAccessible(page);
    await shot(label === "Save" ? "audit-merge" : "audit-clash");
    await button(dialog, /^Save/).click();
    const both = [{ sql: `select '${label}'` }, { sql: "select 'theirs'" }];
    await expect.poll(async () => (await stored("mart")).step).toMatchObject(both);
    await expect(button(page, label)).toBeHidden();
  }
});

test("a dialog's save is merged too, and backing out keeps what was typed", async ({ page, define, engine }) => {
  const person = (groups: string) => `[[recipient]]\nemail = "dba@example.com"\ngroups = [${groups}]`;
  await define(person('"dba"'));
  await page.goto("/#/recipients?email=dba@example.com");
  await button(page, "Edit person").click();
  await field(page, "Name").fill("On-call DBA");
  await define(person('"dba", "night shift"'));
  await button(page, "Save").click();
  await button(page, "Keep editing").click();
  await expect(page.getByRole("alert")).toContainText("Save again to combine");
  await button(page, "Save").click();
  await button(page, "Save both changes").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  const saved = await engine.call("get_person", "dba@example.com");
  expect(saved.person).toMatchObject({ name: "On-call DBA", groups: ["dba", "night shift"] });
});

import { mkdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, expectAccessible } from "./fixtures";
import { ROOT } from "./support/places";
import { button, choose, field, processOn, sqlStep, stepNode, test } from "./support/processes";

const AREAS = ["Billing", "CRM", "Finance", "HR", "Inventory", "Marketing", "Orders", "Payroll", "Sales", "Support"];

/** 200 jobs: of each 20, one has an error handler, one processes a cube and three run a package. */
async function twoHundredJobs() {
  const tables = await readFile(path.join(ROOT, "tests/support/msdb.sql"), "utf8");
  const sql = [
    tables.replace(/\{tiny\}/g, "int").replace(/\{\w+\}/g, "text"),
    "create table loaded (job text);",
    "insert into sysoperators (id, name, email_address) values (1, 'On-call DBA', 'oncall@example.com');",
    "insert into sysschedules (schedule_id, name, freq_type, freq_interval, active_start_time) values (1, 'Nightly', 4, 1, 21500), (2, 'Weekdays', 8, 62, 63000);",
  ];
  for (let id = 0; id < 200; id++) {
    const name = `${AREAS[Math.floor(id / 20)]} load ${String((id % 20) + 1).padStart(2, "0")}`;
    const special = [
      ["TSQL", "select 1", 4],
      ["ANALYSISCOMMAND", "<Process><Type>ProcessFull</Type></Process>", 2],
      ...Array(3).fill(["SSIS", '/FILE "D:\\Packages\\Load.dtsx" /DECRYPT hunter2', 2]),
    ][id % 20];
    const [subsystem, command, onFailure] = special ?? ["TSQL", "select count(*) from loaded", 2];
    sql.push(
      `insert into sysjobs (job_id, name, notify_level_email, notify_email_operator_id) values (${id}, '${name}', 2, 1);`,
      `insert into sysjobschedules values (${(id % 2) + 1}, ${id});`,
      `insert into sysjobsteps (job_id, step_id, step_name, subsystem, command, database_name, on_success_action, on_fail_action, on_fail_step_id, retry_attempts)
       values (${id}, 1, 'Stage', 'TSQL', 'insert into loaded values (''${name}'')', 'dw', 3, 2, 0, 2),
              (${id}, 2, 'Load', '${subsystem}', '${command}', 'dw', 1, ${onFailure}, 1, 0);`,
    );
  }
  return sql.join("\n");
}

test("200 jobs are read, reviewed and imported, and then run", async ({
  page,
  define,
  dpf,
  engine,
  home,
  queuePath,
  shot,
}) => {
  test.slow();
  await define(processOn("dw", "make msdb"), sqlStep("make", await twoHundredJobs()));
  await dpf(["run", "make msdb"]);
  await page.goto("/#/");
  await page.getByRole("link", { name: "Import", exact: true }).click();
  await expect(page.getByText("Bring in SQL Agent's jobs")).toBeVisible();
  await shot("import-empty");
  await choose(page, field(page, "Connection"), "dw");

  const jobs = page.getByRole("grid", { name: "What would be imported" });
  for (const total of ["All 200", "Unfinished 20", "Changed 30", "Exact 150"])
    await expect(page.getByText(total)).toBeVisible();
  await expect(page.getByText("Schedules arrive paused, in the time zone Europe/Berlin")).toBeVisible();
  await jobs.getByText("Billing load 02").click();
  await expect(page.getByRole("region", { name: "To do" })).toContainText(
    "Load: It is a step of the kind ANALYSISCOMMAND",
  );
  await expect(page.getByRole("region", { name: "Schedules" })).toContainText("06:30");
  await expectAccessible(page);
  await shot("import-review");

  await page.getByText("Changed 30").click();
  await expect(page.getByRole("region", { name: "What is different" })).toContainText("DPF_SECRET_BILLING_LOAD_03_2");
  await expect(page.getByRole("figure", { name: "Definition" })).toContainText("{secret:BILLING_LOAD_03_2}");
  await shot("import-changed");

  const file = path.join(home, "jobs.toml");
  queuePath(file);
  await button(page, "Save as TOML").click();
  await expect(page.getByText("Saved 200 jobs")).toBeVisible();
  const printed = await dpf(["import", "agent", "--connection", "dw", "--time-zone", "Europe/Berlin"]);
  expect(await readFile(file, "utf8")).toBe(printed.stdout);
  expect(printed.stdout).not.toContain("hunter2");
  expect(await engine.call("list_processes", null)).toHaveLength(1);

  await page.getByText("Unfinished 20").click();
  await page.getByRole("checkbox", { name: "Choose all that are shown" }).uncheck();
  await button(page, "Import 180 jobs").click();
  await expect(page.getByText("Imported 180 jobs")).toBeVisible();
  await button(page, "Import 20 jobs").click();
  await expect(button(page, "Import")).toBeDisabled();
  expect(await engine.call("list_processes", null)).toHaveLength(201);
  const schedules = await engine.call("list_definitions", "schedule");
  expect(schedules.filter(({ definition }) => definition.kind === "schedule" && definition.value.paused)).toHaveLength(
    200,
  );

  await page.getByRole("searchbox").fill("goes to `Stage`");
  await jobs.getByText("CRM load 01").click();
  await page.getByRole("link", { name: "Open the process" }).click();
  await expect(stepNode(page, "Unfinished import")).toBeVisible();
  await shot("import-unfinished-process");
  await dpf(["run", "CRM load 01"], { code: 1 });
  await dpf(["run", "Support load 20"]);
  await page.goBack();
  await expect(page.getByRole("heading", { name: "CRM load 01" })).toBeVisible();
});

test("the demo's jobs import, and an edited one is overwritten only on request", async ({ page, dpf, engine }) => {
  const { location } = JSON.parse((await dpf(["init", "--demo", "--json"])).stdout);
  await page.goto("/#/import?connection=warehouse");
  await button(page, "Import 3 jobs").click();
  await expect(button(page, "Import")).toBeDisabled();
  await dpf(["--catalog", location, "run", "Tidy the warehouse"]);

  const name = "Tidy the warehouse: Sundays";
  await dpf(["--catalog", location, "schedule", "resume", name]);
  await button(page, "Read again").click();
  await expect(page.getByRole("row", { name: /Tidy the warehouse/ })).toContainText("Differs");
  await expect(button(page, "Import")).toBeDisabled();
  await page.getByRole("checkbox", { name: "Choose Tidy the warehouse" }).check();
  await button(page, "Import 1 job").click();
  await button(page.getByRole("dialog", { name: "Overwrite 1 process?" }), "Overwrite").click();
  await expect(page.getByRole("row", { name: /Tidy the warehouse/ })).toContainText("Imported");
  expect((await engine.call("get_definition", { kind: "schedule", name })).definition.value).toMatchObject({
    paused: true,
  });
});

test("a folder of LabKey files imports, and a wrong source says why", async ({
  page,
  define,
  home,
  queuePath,
  stored,
  shot,
}) => {
  await define();
  await writeFile(path.join(home, "dw.db"), "");
  await page.goto("/#/import?connection=dw");
  await expect(page.getByRole("alert")).toContainText("has no table sysjobs");

  const folder = path.join(home, "etls");
  await mkdir(folder);
  for (const name of ["Visits", "Weights"]) {
    const ends = `<source schemaName="lab" queryName="${name}"/><destination schemaName="study" queryName="${name}" targetOption="merge"/>`;
    const rest =
      '<incrementalFilter className="ModifiedSinceFilterStrategy"/><schedule><poll interval="1h"/></schedule>';
    await writeFile(
      path.join(folder, `${name}.xml`),
      `<etl><transforms><transform id="copy">${ends}</transform></transforms>${rest}</etl>`,
    );
  }
  await page.getByText("LabKey", { exact: true }).click();
  queuePath(folder);
  await button(page, "Choose a folder").click();
  await expect(page.getByRole("region", { name: "What is different" })).toContainText("no table named lab_Visits");
  await expectAccessible(page);
  await shot("import-labkey");
  await button(page, "Import 2 files").click();
  await expect(page.getByText("Imported 2 files")).toBeVisible();
  expect((await stored("Weights")).step).toMatchObject([
    { kind: "merge", table: "study.Weights", watermark: "modified" },
  ]);
});

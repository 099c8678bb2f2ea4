// The cost of running and logging a step: many steps of one insert each, against psql doing the same by hand.
import assert from "node:assert/strict";
import { DBOS, ifInstalled } from "../peers.mjs";

const TABLES = `
  create table loaded (step integer not null);
  create table step_log (
    id bigint generated always as identity primary key,
    run bigint not null,
    step integer not null,
    name text not null,
    status char(1) not null,
    logged_at timestamptz not null default now(),
    rows_inserted bigint,
    unique (run, step, status)
  )`;

/** @param {number} step */
function insert(step) {
  return `insert into loaded (step) values (${step})`;
}

/**
 * @param {string} url
 * @param {number[]} steps
 */
function definitions(url, steps) {
  return [
    `[[connection]]\nname = "target"\nurl = "${url}"\n`,
    `[[process]]\nname = "steps"\nconnection = "target"\n`,
    ...steps.map((step) => `[[process.step]]\nname = "step_${step}"\nkind = "sql"\nsql = "${insert(step)}"\n`),
  ].join("\n");
}

/**
 * A start row, the work and an end row for each step. psql commits each statement on its own.
 * @param {number} run
 * @param {number[]} steps
 */
function baselineScript(run, steps) {
  const log = "insert into step_log (run, step, name, status, rows_inserted) values";
  return steps
    .flatMap((step) => [
      `${log} (${run}, ${step}, 'step_${step}', 'R', null);`,
      `${insert(step)};`,
      `${log} (${run}, ${step}, 'step_${step}', 'S', 1);`,
    ])
    .join("\n");
}

/**
 * @param {number} count
 * @param {"postgres" | "sqlite"} catalogKind
 * @param {number} targetRatio
 * @returns {import("../workload.mjs").Workload}
 */
function stepWorkload(count, catalogKind, targetRatio) {
  return {
    name: `steps-${count}-${catalogKind}-catalog`,
    targetRatio,
    async prepare(bench) {
      const steps = Array.from({ length: count }, (_, index) => index + 1);
      const target = await bench.createDatabase();
      await target.query(TABLES);
      const catalog = await bench.createCatalog(catalogKind, definitions(target.url, steps));
      const emptyTarget = () => target.query("truncate loaded");
      const verifyLoaded = async () =>
        assert.equal(await target.query("select count(*), count(distinct step) from loaded"), `${count}|${count}`);
      let baselineRun = 0;
      const checks = { reset: emptyTarget, verify: verifyLoaded };
      return {
        others: catalogKind === "postgres" ? ifInstalled(DBOS, [target.url, String(count)], checks) : [],
        ours: {
          label: "dpf",
          reset: emptyTarget,
          command: catalog.command("run", "steps"),
          async verify() {
            await verifyLoaded();
            const run = await catalog.lastRun();
            assert.equal(run.status, "success");
            assert.equal(run.steps.filter(({ status }) => status === "success").length, count);
          },
        },
        baseline: {
          label: "psql",
          async reset() {
            baselineRun += 1;
            await bench.write("baseline.sql", baselineScript(baselineRun, steps));
            await emptyTarget();
          },
          command: target.psql("--file", "baseline.sql"),
          async verify() {
            await verifyLoaded();
            assert.equal(
              await target.query(`select count(*) from step_log where run = ${baselineRun}`),
              `${2 * count}`,
            );
          },
        },
      };
    },
  };
}

export default [
  stepWorkload(100, "postgres", 2),
  stepWorkload(100, "sqlite", 2),
  stepWorkload(1000, "postgres", 1),
  stepWorkload(1000, "sqlite", 1),
];

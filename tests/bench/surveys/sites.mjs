// The three catalogs that commands and screens are timed on.
import { capture } from "../../../scripts/lib/programs.mjs";
import { postgresProgram } from "../../support/postgres-cluster.mjs";
import { overSlowLink } from "../../support/slow-link.mjs";
import { definitions, historySql } from "../screens/history.mjs";

/** A team's usual size: 200 processes that have run nightly for half a year. */
const USUAL = { processes: 200, recipients: 2000, runs: 36_000 };
const DAYS = 180;

/**
 * @param {import("../workload.mjs").Bench} bench
 * @param {number} times
 */
async function catalogOfSize(bench, times) {
  const [processes, recipients, runs] = [USUAL.processes * times, USUAL.recipients * times, USUAL.runs * times];
  const { location } = await bench.createCatalog("postgres", definitions(processes));
  const [secondsApart, now] = [Math.round((DAYS * 86_400) / runs), Math.floor(Date.now() / 1000)];
  const history = historySql("postgres", { processes, recipients, runs, secondsApart, now });
  const input = `${history}\nselect setval(pg_get_serial_sequence('ProcessLog', 'processlog_id'), ${runs}),
    setval(pg_get_serial_sequence('ProcessLog_Step', 'processlog_step_id'), max(ProcessLog_Step_ID)) from ProcessLog_Step;`;
  await capture(postgresProgram("psql"), ["-Xq", "--set=ON_ERROR_STOP=1", "-d", location], { input });
  return location;
}

/**
 * Times the same things on each catalog, and returns a table of milliseconds.
 * @param {import("../workload.mjs").Bench} bench
 * @param {string} subject
 * @param {(catalog: string) => Promise<Record<string, number>>} time
 */
export async function onEachCatalog(bench, subject, time) {
  const usual = await catalogOfSize(bench, 1);
  const catalogs = [usual, await catalogOfSize(bench, 10), await overSlowLink(usual, 20)];
  /** @type {Record<string, number>[]} */
  const columns = [];
  for (const catalog of catalogs) columns.push(await time(catalog));
  const rows = Object.keys(columns[0] ?? {}).map((name) => [name, ...columns.map((ms) => `${ms[name]?.toFixed(0)}`)]);
  return [[subject, "Usual size, ms", "Ten times, ms", "Usual, 20 ms away"], ...rows];
}

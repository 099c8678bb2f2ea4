// Every screen's queries over a long history, against the latest hundredth of it.
// All screens are timed and printed; the one with the worst ratio is then measured for the result.
import assert from "node:assert/strict";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { cargo } from "../../../scripts/lib/build.mjs";
import { builtProgram, executableName } from "../../../scripts/lib/paths.mjs";
import { capture } from "../../../scripts/lib/programs.mjs";
import { providing } from "../../../scripts/lib/system-packages.mjs";
import { formatTable } from "../../../scripts/lib/table.mjs";
import { postgresProgram } from "../../support/postgres-cluster.mjs";
import { definitions, historySql, ROWS_PER_RUN } from "../screens/history.mjs";

/** 1 is 10M step-log rows, 2,000 processes and 20,000 recipients. */
const SCALE = Number(process.env.DPF_BENCH_SCALE ?? 1);
const RUNS = Math.round((10_000_000 * SCALE) / ROWS_PER_RUN);
/** The short history still fills the 30 days that screens show, so both answer with the same rows. */
const SHORT_DAYS = 36;
/** Past the five calls after which PostgreSQL may settle on a generic plan. */
const SURVEY_ROUNDS = 13;
/** How long the measured screen is opened again and again, so that start-up counts for little. */
const MEASURED_MS = 1000;
const CLIENT = fileURLToPath(new URL("../screens/client.mjs", import.meta.url));

async function findBridge() {
  const given = process.env.DPF_BENCH_BIN;
  if (given) return join(dirname(resolve(given)), executableName("dpf-bridge"));
  await cargo(["build", "--release", "--package", "dpf-tests", "--bin", "dpf-bridge"]);
  return builtProgram("release", "dpf-bridge");
}

/**
 * @param {"postgres" | "sqlite"} kind
 * @returns {import("../workload.mjs").Workload}
 */
function screensWorkload(kind) {
  return {
    name: `screens-${kind}-catalog`,
    targetRatio: 2,
    needs: kind === "sqlite" ? [providing("sqlite3", "sqlite3")] : [],
    async prepare(bench) {
      const [bridge, now] = [await findBridge(), Date.now()];
      const shape = {
        processes: Math.ceil(2000 * SCALE),
        recipients: Math.ceil(20_000 * SCALE),
        secondsApart: Math.round((SHORT_DAYS * 86_400) / (RUNS / 100)),
        now: Math.floor(now / 1000),
      };

      /** Returns the command that opens screens on a new catalog with this many runs. */
      async function build(/** @type {number} */ runs) {
        const { location, lastRun } = await bench.createCatalog(kind, definitions(shape.processes));
        const input = historySql(kind, { ...shape, runs });
        if (kind === "sqlite") await capture("sqlite3", ["-bail", location], { input });
        else await capture(postgresProgram("psql"), ["-Xq", "--set=ON_ERROR_STOP=1", "-d", location], { input });
        assert.equal((await lastRun()).steps[1]?.status, "failed");
        const setting = { bridge, catalog: location, home: join(bench.folder, "home"), lastRun: runs, now };
        /** @type {(rounds: number, only?: string) => import("../workload.mjs").Command} */
        return (rounds, only) => [process.execPath, CLIENT, JSON.stringify({ ...setting, rounds, only })];
      }
      const [short, long] = [await build(Math.round(RUNS / 100)), await build(RUNS)];

      /** @type {(open: typeof short) => Promise<Record<string, number>>} */
      const survey = async (open) => JSON.parse(await capture(process.execPath, open(SURVEY_ROUNDS).slice(1)));
      const [shortTimes, longTimes] = [await survey(short), await survey(long)];
      const results = Object.entries(longTimes).map(([screen, ms]) => {
        const shortMs = shortTimes[screen] ?? Number.NaN;
        return { screen, ms, shortMs, ratio: ms / shortMs };
      });
      const rows = results.map(({ screen, ms, shortMs, ratio }) => [
        screen,
        ms.toFixed(1),
        shortMs.toFixed(1),
        ratio.toFixed(2),
      ]);
      console.error(formatTable([["Screen", "Long history, ms", "A hundredth, ms", "Ratio"], ...rows]));

      const { screen, ms } = results.reduce((worst, result) => (result.ratio > worst.ratio ? result : worst));
      const rounds = Math.ceil(MEASURED_MS / ms);
      const verify = async (/** @type {string} */ output) => assert.ok(JSON.parse(output)[screen] > 0);
      return {
        ours: { label: `${screen} (the worst), ${rounds} times`, command: long(rounds, screen), verify },
        baseline: { label: "a hundredth", command: short(rounds, screen), verify },
      };
    },
  };
}

export default [screensWorkload("postgres"), screensWorkload("sqlite")];

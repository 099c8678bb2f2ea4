// npm run bench [-- NAME...]: times each workload beside its baseline. A wrong result fails; a missed target does not.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join, resolve } from "node:path";
import { buildCommand } from "../../scripts/lib/build.mjs";
import { cache } from "../../scripts/lib/paths.mjs";
import { main, messageOf } from "../../scripts/lib/programs.mjs";
import { ensureSystemPackages, packages } from "../../scripts/lib/system-packages.mjs";
import { formatTable } from "../../scripts/lib/table.mjs";
import { startPostgres } from "../support/postgres.mjs";
import { measure, TIMED_RUNS } from "./measure.mjs";
import commands from "./surveys/commands.mjs";
import window from "./surveys/window.mjs";
import { createBench } from "./workload.mjs";

/** @typedef {import("./workload.mjs").Workload} Workload */
/** @typedef {import("./workload.mjs").Survey} Survey */

/** @param {string[]} filters */
async function selectWorkloads(filters) {
  const folder = new URL("workloads/", import.meta.url);
  const files = readdirSync(folder).filter((file) => file.endsWith(".mjs"));
  /** @type {(Workload | Survey)[]} */
  const all = [];
  for (const file of files.sort()) all.push(...(await import(new URL(file, folder).href)).default);
  all.push(commands, window);
  const names = all.map(({ name }) => name);
  const unknown = filters.find((filter) => !names.some((name) => name.includes(filter)));
  if (unknown) throw new Error(`No workload matches "${unknown}". The workloads are ${names.join(", ")}.`);
  return all.filter(({ name }) => filters.length === 0 || filters.some((filter) => name.includes(filter)));
}

/**
 * Each workload gets a cluster of its own, so that it does not pay for another's checkpoints and vacuums.
 * @template T
 * @param {Workload | Survey} workload
 * @param {string} dpf
 * @param {(bench: import("./workload.mjs").Bench) => Promise<T>} use
 */
async function onOwnCluster({ name, needs = [] }, dpf, use) {
  console.error(`Measuring ${name}`);
  await ensureSystemPackages(needs);
  const postgres = await startPostgres({ fsync: true });
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "bench-"));
  try {
    return await use(createBench({ folder, dpf, postgresUrl: postgres.url }));
  } finally {
    await postgres.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** @param {import("./measure.mjs").Measurement} measurement */
function describe({ label, seconds, megabytes }) {
  return `${label} ${seconds.toFixed(3)} s${megabytes === undefined ? "" : `, ${Math.round(megabytes)} MB`}`;
}

/**
 * @param {Workload} workload
 * @param {string} dpf
 */
async function resultRow(workload, dpf) {
  const { name, targetRatio, targetMegabytes } = workload;
  const target = `${targetRatio.toFixed(1)}${targetMegabytes ? `, ${targetMegabytes} MB` : ""}`;
  const reason = workload.whySkipped?.();
  if (reason) return [name, "", "", "", target, `skipped: ${reason}`];
  try {
    const [ours, baseline, ...others] = await onOwnCluster(workload, dpf, async (bench) => {
      const { ours, baseline, others = [] } = await workload.prepare(bench);
      return measure([ours, baseline, ...others], bench.folder);
    });
    assert.ok(ours && baseline);
    const ratio = ours.seconds / baseline.seconds;
    const met = ratio <= targetRatio && (ours.megabytes ?? 0) <= (targetMegabytes ?? Number.POSITIVE_INFINITY);
    const caveat = targetMegabytes && ours.megabytes === undefined ? " (memory not measured: no GNU time)" : "";
    const [result, beside] = [(met ? "met" : "missed") + caveat, others.map(describe).join("; ")];
    return [name, describe(ours), describe(baseline), ratio.toFixed(2), target, result, beside];
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
    return [name, "", "", "", target, "FAILED"];
  }
}

await main(async () => {
  const workloads = await selectWorkloads(process.argv.slice(2));
  await ensureSystemPackages(packages.postgres);
  const dpf = process.env.DPF_BENCH_BIN ? resolve(process.env.DPF_BENCH_BIN) : await buildCommand();
  const rows = [["Workload", "Ours", "Baseline", "Ratio", "Target", "Result", "Beside"]];
  for (const workload of workloads) {
    if ("prepare" in workload) rows.push(await resultRow(workload, dpf));
    else console.log(workload.whySkipped?.() ?? `\n${formatTable(await onOwnCluster(workload, dpf, workload.run))}\n`);
  }
  console.log(`\n${formatTable(rows)}\n`);
  console.log(`Whole processes, medians of ${TIMED_RUNS} after a warm-up; peak memory is the warm-up's.`);
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}; PostgreSQL on loopback, fsync on.`);
});

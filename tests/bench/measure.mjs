import { spawnSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { capture, findProgram } from "../../scripts/lib/programs.mjs";

/** @typedef {import("./workload.mjs").Contender} Contender */
/** @typedef {{ label: string, seconds: number, megabytes: number | undefined }} Measurement */

export const TIMED_RUNS = 5;

const gnuTime = [findProgram("gtime"), findProgram("time")].find(
  (path) => path && spawnSync(path, ["--version"], { encoding: "utf8" }).stdout?.includes("GNU"),
);

/**
 * Warms both up, then times them in turn, so that a busy moment on the machine slows both.
 * @param {{ ours: Contender, baseline: Contender }} contenders
 * @param {string} folder
 * @returns {Promise<{ ours: Measurement, baseline: Measurement }>}
 */
export async function measure({ ours, baseline }, folder) {
  const ourMegabytes = await warmUp(ours, folder);
  const baselineMegabytes = await warmUp(baseline, folder);
  const ourTimes = [];
  const baselineTimes = [];
  for (let round = 0; round < TIMED_RUNS; round += 1) {
    ourTimes.push(await timeOnce(ours, folder));
    baselineTimes.push(await timeOnce(baseline, folder));
  }
  return {
    ours: { label: ours.label, seconds: median(ourTimes), megabytes: ourMegabytes },
    baseline: { label: baseline.label, seconds: median(baselineTimes), megabytes: baselineMegabytes },
  };
}

/**
 * Peak memory is read here, so that GNU time's own start-up is in no timed run.
 * @param {Contender} contender
 * @param {string} folder
 */
async function warmUp(contender, folder) {
  if (!gnuTime) {
    await timeOnce(contender, folder);
    return undefined;
  }
  const report = join(folder, "peak-kibibytes.txt");
  await timeOnce({ ...contender, command: [gnuTime, "--format=%M", "--output", report, ...contender.command] }, folder);
  return (Number(await readFile(report, "utf8")) * 1024) / 1e6;
}

/**
 * @param {Contender} contender
 * @param {string} folder
 */
async function timeOnce({ reset, command: [program, ...args], verify }, folder) {
  await reset?.();
  const started = performance.now();
  const output = await capture(program, args, { cwd: folder });
  const seconds = (performance.now() - started) / 1000;
  await verify(output);
  return seconds;
}

/** @param {number[]} values An odd number of them. */
function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

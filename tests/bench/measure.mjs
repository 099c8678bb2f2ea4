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
 * Warms each up, then times them in turn, so that a busy moment on the machine slows them all.
 * @param {Contender[]} contenders
 * @param {string} folder
 * @returns {Promise<Measurement[]>}
 */
export async function measure(contenders, folder) {
  const entries = [];
  for (const contender of contenders) {
    entries.push({ contender, megabytes: await warmUp(contender, folder), times: /** @type {number[]} */ ([]) });
  }
  for (let round = 0; round < TIMED_RUNS; round += 1) {
    for (const { contender, times } of entries) times.push(await timeOnce(contender, folder));
  }
  return entries.map(({ contender, megabytes, times }) => ({
    label: contender.label,
    seconds: median(times),
    megabytes,
  }));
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
export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

// npm test [-- STAGE...]: installs what is missing, runs the stages, and prints a summary.
import { ensureNodeModules } from "./lib/npm.mjs";
import { main, messageOf } from "./lib/programs.mjs";
import { stages, stopServers } from "./lib/stages.mjs";
import { ensureSystemPackages } from "./lib/system-packages.mjs";
import { formatTable } from "./lib/table.mjs";

/** @param {string[]} names */
function selectStages(names) {
  const unknown = names.filter((name) => !Object.hasOwn(stages, name));
  if (unknown.length > 0) {
    throw new Error(`Unknown stage: ${unknown.join(", ")}. The stages are ${Object.keys(stages).join(", ")}.`);
  }
  return Object.entries(stages).filter(([name]) => names.length === 0 || names.includes(name));
}

/**
 * @param {string} name
 * @param {import("./lib/stages.mjs").Stage} stage
 * @returns {Promise<string[][]>} Its rows of the summary.
 */
async function runStage(name, stage) {
  const reason = stage.whySkipped?.();
  if (reason) return [[name, "skipped", "", reason]];
  console.log(`\n=== ${name} ===`);
  const started = performance.now();
  const elapsed = () => `${Math.round((performance.now() - started) / 1000)} s`;
  try {
    await stage.run();
    return [[name, "passed", elapsed(), stage.note ?? ""]];
  } catch (error) {
    process.exitCode = 1;
    const [first = "", ...others] = messageOf(error).split("\n");
    return [[name, "FAILED", elapsed(), first], ...others.map((line) => ["", "", "", line])];
  }
}

await main(async () => {
  const selected = selectStages(process.argv.slice(2));
  await ensureSystemPackages(selected.flatMap(([, stage]) => (stage.whySkipped?.() ? [] : stage.needs)));
  await ensureNodeModules();
  const summary = [];
  for (const [name, stage] of selected) summary.push(...(await runStage(name, stage)));
  console.log(`\n=== Summary ===\n${formatTable(summary)}`);
  await stopServers();
});

// Opens screens through dpf-bridge, and prints the median milliseconds that each took as JSON.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { screens } from "./operations.mjs";

/** @type {{ bridge: string, catalog: string, home: string, lastRun: number, now: number, rounds: number, only?: string }} */
const { bridge, catalog, home, lastRun, now, rounds, only } = JSON.parse(process.argv[2] ?? "");
const env = { ...process.env, DPF_CATALOG: catalog, DPF_HOME: home };
const engine = spawn(bridge, { env, stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface({ input: engine.stdout })[Symbol.asyncIterator]();

/**
 * @param {string} operation
 * @param {unknown} input
 */
async function call(operation, input) {
  engine.stdin.write(`${JSON.stringify({ id: 1, operation, input })}\n`);
  const { error } = JSON.parse((await answers.next()).value);
  if (error) throw new Error(`${operation}: ${error.message}`);
}

await call("startup", null);
/** @type {Record<string, number | undefined>} */
const medians = {};
for (const [screen, operations] of Object.entries(screens(lastRun, now))) {
  if (only && screen !== only) continue;
  const times = [];
  for (let round = 0; round < rounds; round += 1) {
    const started = performance.now();
    for (const [operation, input] of operations) await call(operation, input);
    times.push(performance.now() - started);
  }
  medians[screen] = times.sort((a, b) => a - b)[Math.floor(rounds / 2)];
}
engine.stdin.end();
await once(engine, "exit");
console.log(JSON.stringify(medians));

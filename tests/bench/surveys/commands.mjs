// Each command, from its start to its exit.
import { capture } from "../../../scripts/lib/programs.mjs";
import { median } from "../measure.mjs";
import { onEachCatalog } from "./sites.mjs";

const ROUNDS = 3;
const COMMANDS = [
  "init",
  "apply one.toml",
  "export",
  "export load_0",
  "run load_0",
  "test load_0 load",
  "history",
  "history load_0",
  "show 1",
  "lock load_1",
  "schedule list",
  "schedule next load_0",
  "recipients list",
  "recipients import people.csv",
  "mail list",
  "files list",
  "report list",
  "audit list",
  "check",
  "serve --once",
];

/** @type {import("../workload.mjs").Survey} */
export default {
  name: "commands",
  async run(bench) {
    /** Different each time, so that there is always something to write. */
    async function writeInputs() {
      const stamp = Date.now();
      await bench.write("one.toml", `[[process]]\nname = "one"\nconnection = "dw"\ndescription = "${stamp}"\n`);
      const people = Array.from({ length: 100 }, (_, index) => `Desk ${stamp},new${index}@example.com\n`);
      await bench.write("people.csv", ["Name,Email\n", ...people]);
    }
    return onEachCatalog(bench, "Command", async (catalog) => {
      /** @type {Record<string, number>} */
      const medians = {};
      for (const command of COMMANDS) {
        const times = [];
        for (let round = 0; round < ROUNDS; round += 1) {
          await writeInputs();
          const started = performance.now();
          await capture(bench.dpf, ["--catalog", catalog, ...command.split(" ")], { cwd: bench.folder });
          times.push(performance.now() - started);
        }
        medians[command] = median(times);
      }
      return medians;
    });
  },
};

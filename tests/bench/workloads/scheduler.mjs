// What a scheduler costs while it waits: 1,000 schedules, none of them due. The figure that counts is memory.
import assert from "node:assert/strict";
import { findProgram } from "../../../scripts/lib/programs.mjs";

const SCHEDULES = 1000;
const IDLE_SECONDS = "5";

/** Half in cron and half in words, all starting in a distant year. */
function definitions() {
  const sections = Array.from({ length: SCHEDULES }, (_, index) => {
    const [hour, minute] = [index % 24, index % 60];
    const when = index % 2 ? `cron = "${minute} ${hour} * * *"` : `at = "${hour}:${minute}"`;
    return [
      `[[process]]\nname = "load_${index}"\nconnection = "dw"`,
      `[[process.step]]\nname = "work"\nkind = "sql"\nsql = "select 1"`,
      `[[schedule]]\nname = "load_${index}"\nprocess = "load_${index}"\n${when}`,
      `time_zone = "Europe/Berlin"\nstart = 2090-01-01\n`,
    ].join("\n");
  });
  return [`[[connection]]\nname = "dw"\nurl = "sqlite:dw.db"\n`, ...sections].join("\n");
}

/**
 * @param {"postgres" | "sqlite"} catalogKind
 * @returns {import("../workload.mjs").Workload}
 */
function idleWorkload(catalogKind) {
  return {
    name: `scheduler-idle-${catalogKind}-catalog`,
    // Against sleeping for as long, the ratio shows only that it stops promptly.
    targetRatio: 1.1,
    targetMegabytes: 25,
    whySkipped: () => (process.platform !== "win32" && findProgram("timeout") ? undefined : "needs GNU timeout"),
    async prepare(bench) {
      const catalog = await bench.createCatalog(catalogKind, definitions());
      return {
        ours: {
          label: "dpf serve",
          // Without --foreground it is signalled twice, and leaves at once.
          command: ["timeout", "--foreground", "--preserve-status", IDLE_SECONDS, ...catalog.command("serve")],
          async verify() {
            /** @type {{ next: string | null, last: unknown }[]} */
            const schedules = JSON.parse(await catalog.call("schedule", "list", "--json"));
            assert.equal(schedules.filter(({ next, last }) => next && !last).length, SCHEDULES);
          },
        },
        baseline: { label: "sleep", command: ["sleep", IDLE_SECONDS], verify: async () => {} },
      };
    },
  };
}

export default [idleWorkload("postgres"), idleWorkload("sqlite")];

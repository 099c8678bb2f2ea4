import assert from "node:assert/strict";
import { test } from "node:test";
import { withPostgres } from "../support/scratch-database.mjs";
import { until } from "./webdriver.mjs";
import { createHome, findWindow, isAlive, press } from "./window.mjs";

const QUESTION = "^Close DPF Studio\\?$";
const SLEEPERS = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";

/** Opens a window with a run whose statement is on the server, and checks that `end` stops and logs it. */
function stopsTheRun(t, end) {
  return withPostgres(async (url, database) => {
    const { dpf, apply, openWindow } = await createHome(t);
    await dpf("init");
    await apply(`
      [[connection]]
      name = "dw"
      url = "${url}"
      [[process]]
      name = "slow"
      connection = "dw"
      [[process.step]]
      name = "wait"
      kind = "sql"
      sql = "select pg_sleep(600)"`);
    const window = await openWindow();
    await window.page.see("Development");
    const input = { process: "slow", resume: false, from: null, set: {} };
    await window.page.evaluate((input) => __TAURI_INTERNALS__.invoke("call", { operation: "start_run", input }), input);
    await until("the statement", async () => (await database.run(SLEEPERS)) === "1");

    await end(window, database);
    await until("the window to end", () => !isAlive(window.pid));
    assert.equal(await database.run(SLEEPERS), "0");
    assert.equal(JSON.parse((await dpf("show", "1", "--json")).stdout).status, "cancelled");
  });
}

async function closeAndAnswer({ id }, ...keys) {
  await press(id, "ctrl+q");
  await press(await findWindow(QUESTION), ...keys);
}

test("closing during a run asks first, and agreeing stops its statement", (t) =>
  stopsTheRun(t, async (window, database) => {
    await closeAndAnswer(window, "Escape");
    await window.page.click("Settings");
    await window.page.see("The databases that steps run on");
    assert.equal(await database.run(SLEEPERS), "1");
    await closeAndAnswer(window, "Return");
  }));

test("SIGTERM stops a run without asking", (t) => stopsTheRun(t, ({ pid }) => process.kill(pid, "SIGTERM")));

test("closing asks while there is unsaved work, and not once it is saved", async (t) => {
  const { dpf, openWindow } = await createHome(t);
  await dpf("init");
  const window = await openWindow();
  await window.page.click("Business errors");
  await window.page.click("New business error");
  await window.page.fill("Message", "Stock is negative");
  await window.page.see("Discard");
  await closeAndAnswer(window, "Escape");

  await press(window.id, "ctrl+s");
  await window.page.see("Business error 50001");
  await press(window.id, "ctrl+q");
  await until("the window to end", () => !isAlive(window.pid));
  assert.match((await dpf("export")).stdout, /Stock is negative/);
});

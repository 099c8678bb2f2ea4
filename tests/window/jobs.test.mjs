// The business admin's and the developer's everyday jobs, on the demo. The architect's is in journey.test.mjs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createHome, press, shot } from "./window.mjs";

async function openDemo(t) {
  const home = await createHome(t);
  await home.dpf("init", "--demo");
  return { ...home, ...(await home.openWindow()) };
}

test("a business admin hands a leaver's mail to a successor, with one search and one dialog", async (t) => {
  const { page, dpf } = await openDemo(t);
  await page.click("Recipients", "nav a");
  await page.fill("Search people", "sales director");
  await page.click("Sales director", "td");
  await page.click("Replace");
  await page.fill("Successor", "successor@example.com");
  await shot(page, "job-leaver");
  await page.click("Replace everywhere");
  await page.see("Replaced by successor@example.com");

  const people = JSON.parse((await dpf("recipients", "list", "--json")).stdout);
  assert.deepEqual(people.find(({ email }) => email === "successor@example.com").groups, ["management", "sales"]);
});

test("a developer tries a changed step with one key press, and harms nothing", async (t) => {
  const { page, id } = await openDemo(t);
  await page.click("Test bench", "nav a");
  await page.choose("Process", "sales_mart");
  await page.choose("Step", "region_totals");
  await page.fill("SQL", "insert into mart_region_total values ('Online', 12, 1480.5);");
  await page.click("Watch mart_region_total");
  await press(id, "ctrl+Return");
  await page.see("Inserted 1 row");
  await page.see("Rolled back");
  await shot(page, "job-bench");

  await page.fill("SQL", "delete from mart_region_total where region = 'Online';");
  await press(id, "ctrl+Return");
  await page.see("No row changed");
});

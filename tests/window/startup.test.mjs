import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { close, listen } from "../support/loopback.mjs";
import { until } from "./webdriver.mjs";
import { createHome, findWindow, press, shot, typeInto } from "./window.mjs";

test("one click opens the demo, and every screen loads under the content security policy", async (t) => {
  const { page } = await (await createHome(t)).openWindow();
  await page.see("Welcome to DPF Studio");
  await page.evaluate(() => {
    window.faults = [];
    addEventListener("error", ({ message }) => faults.push(message));
    addEventListener("securitypolicyviolation", (event) =>
      faults.push(`${event.violatedDirective} ${event.blockedURI}`),
    );
  });
  await shot(page, "welcome");
  await page.click("Open the demo");
  await page.see("Find anything");

  const screens = await page.evaluate(() => [...document.querySelectorAll("nav a")].map((link) => link.textContent));
  assert.ok(screens.includes("Settings"));
  for (const screen of screens) {
    await page.click(screen, "nav a");
    const isShown = (name) =>
      document.querySelector("h1")?.textContent === name && !document.querySelector("[aria-label=Loading]");
    await until(screen, () => page.evaluate(isShown, screen));
    assert.doesNotMatch(await page.evaluate(() => document.body.textContent), /This could not be shown/, screen);
    await shot(page, screen.toLowerCase().replace(" ", "-"));
  }
  assert.deepEqual(await page.evaluate(() => faults), []);
});

test("the page reaches no server, runs no inline script, and has no other command", async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests)));
  const url = `http://127.0.0.1:${await listen(server)}/`;
  t.after(() => close(server));
  const { page } = await (await createHome(t)).openWindow();
  await page.see("Welcome to DPF Studio");

  const outcome = await page.evaluate(async (url) => {
    document.head.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
    const attempts = [
      fetch(url, { mode: "no-cors" }),
      __TAURI_INTERNALS__.invoke("plugin:window|title", { label: "main" }),
    ];
    const results = await Promise.allSettled(attempts);
    setTimeout(() => location.assign(url));
    return [Boolean(window.ran), ...results.map(({ status }) => status)];
  }, url);
  assert.deepEqual(outcome, [false, "rejected", "rejected"]);
  await page.click("Create a local catalog");
  await page.see("catalog.db");
  assert.equal(requests, 0);
});

test("a native dialog picks the file for a new catalog", async (t) => {
  const { home, openWindow } = await createHome(t);
  const { page } = await openWindow();
  await page.click("Create a catalog");
  await page.click("SQLite");
  await page.click("Browse");
  const [dialog, file] = [await findWindow("^File$"), join(home, "picked.db")];
  await press(dialog, "ctrl+a");
  await typeInto(dialog, file);
  const isPicked = () => page.evaluate((path) => [...document.forms[0]].some((input) => input.value === path), file);
  // GTK ignores Return until it has read the folder.
  await until("the path", async () => (await isPicked()) || press(dialog, "Return"));
  await page.click("Create");
  await until("the catalog", () => existsSync(file));
  await page.see("picked.db");
});

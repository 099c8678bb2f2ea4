// timer.mjs STUDIO EMPTY: prints, as JSON, the median milliseconds to launch each window and to open each screen.
import { spawn } from "node:child_process";
import { createServer } from "node:net";
import { median } from "../bench/measure.mjs";
import { close, listen } from "../support/loopback.mjs";
import { Page, until } from "./webdriver.mjs";

const ROUNDS = 5;
const [studio, empty] = process.argv.slice(2);
const times = {};
const note = (name, ms) => {
  times[name] = [...(times[name] ?? []), ms];
};

// Runs in the page. Gives the time of the first frame that has this heading and nothing loading.
async function show(heading) {
  const started = Date.now();
  [...document.querySelectorAll("nav a")].find((link) => link.textContent === heading)?.click();
  while (document.querySelector("h1")?.textContent !== heading || document.querySelector("[aria-label=Loading]")) {
    await new Promise(requestAnimationFrame);
  }
  if (document.body.textContent.includes("This could not be shown")) throw new Error(`${heading} failed`);
  return { started, ended: Date.now() };
}

async function launch(name, program, heading, use = async () => {}) {
  const server = createServer();
  const port = await listen(server);
  await close(server);
  const env = { ...process.env, TAURI_WEBVIEW_AUTOMATION: "true" };
  const driver = spawn("WebKitWebDriver", [`--port=${port}`], { env, stdio: "ignore", detached: true });
  try {
    const url = `http://127.0.0.1:${port}`;
    await until("the driver", () => fetch(`${url}/status`));
    const started = Date.now();
    const page = await Page.open(url, program);
    note(name, (await until(heading, () => page.evaluate(show, heading))).ended - started);
    await use(page);
  } finally {
    process.kill(-driver.pid, "SIGKILL");
  }
}

for (let round = 0; round < ROUNDS; round += 1) {
  await launch("Launch of an empty window", empty, "Empty");
  await launch("Launch to the Overview", studio, "Overview", async (page) => {
    const screens = await page.evaluate(() => [...document.querySelectorAll("nav a")].map((link) => link.textContent));
    for (const screen of screens.slice(1)) {
      const { started, ended } = await page.evaluate(show, screen);
      note(screen, ended - started);
    }
  });
}
console.log(JSON.stringify(Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]))));

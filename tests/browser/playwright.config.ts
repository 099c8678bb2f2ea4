import { existsSync } from "node:fs";
import path from "node:path";
import { defineConfig } from "@playwright/test";
import { ORIGIN, ROOT } from "./support/places";

function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return ["chromium", "chromium-browser", "google-chrome", "chrome.exe"]
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find((file) => existsSync(file));
}

export default defineConfig({
  testMatch: "*.spec.ts",
  outputDir: path.join(ROOT, "test-results/browser"),
  workers: 1,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  use: {
    baseURL: ORIGIN,
    viewport: { width: 1280, height: 720 },
    locale: "en-US",
    // Not UTC, so that a time shown unconverted is noticed.
    timezoneId: "Europe/Berlin",
    actionTimeout: 15_000,
    contextOptions: { reducedMotion: "reduce" },
    screenshot: "only-on-failure",
    launchOptions: { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] },
  },
});

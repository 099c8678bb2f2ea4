import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { Engine } from "./support/engine";
import { program, ROOT } from "./support/places";
import { hostPage, type NativeWindow } from "./support/window";

export { expect };

interface Fixtures {
  /** More variables for the engine and the command: `test.use({ variables: { DPF_PASSWORD_DW: "..." } })`. */
  variables: Record<string, string>;
  /** The test's own data folder, and the working folder of the engine and the command. */
  home: string;
  engine: Engine;
  native: NativeWindow;
  /** Runs the command. Rejects unless it exits with `code`. */
  dpf: (args: string[], options?: { code?: number }) => Promise<{ stdout: string; stderr: string }>;
  queuePath: (path: string | null) => void;
  /** Saves the page in light and dark to test-results/shots when DPF_SHOTS=1. */
  shot: (name: string) => Promise<void>;
}

// A developer's own DPF_CATALOG, passwords or Linux keychain must never reach a test.
function environment(home: string, variables: Record<string, string>): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("DPF_"));
  return { ...Object.fromEntries(inherited), DBUS_SESSION_BUS_ADDRESS: "disabled:", ...variables, DPF_HOME: home };
}

async function inBothSchemes(page: Page, visit: (scheme: string) => Promise<unknown>): Promise<void> {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", colorScheme);
    // Colours caught halfway through a transition would be judged for contrast.
    await page.evaluate(async () => {
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      const transitions = document.getAnimations().filter((animation) => animation instanceof CSSTransition);
      await Promise.allSettled(transitions.map((transition) => transition.finished));
    });
    await visit(colorScheme);
  }
}

/** No serious or critical violation, in light or in dark. */
export async function expectAccessible(page: Page): Promise<void> {
  await inBothSchemes(page, async (scheme) => {
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const found = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    expect(found, `accessibility in ${scheme}`).toEqual([]);
  });
}

export const test = base.extend<Fixtures>({
  variables: [{}, { option: true }],
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  home: async ({}, use) => {
    const home = await mkdtemp(path.join(tmpdir(), "dpf-browser-"));
    await use(home);
    await rm(home, { recursive: true, force: true, maxRetries: 3 });
  },
  engine: async ({ home, variables }, use) => {
    const engine = new Engine(environment(home, variables), home);
    await use(engine);
    await engine.stop();
  },
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  native: ({}, use) => use({ paths: [], unsaved: false, faults: [] }),
  page: async ({ page, engine, native }, use) => {
    await hostPage(page, engine, native);
    await use(page);
    expect(native.faults, "faults in the page").toEqual([]);
  },
  dpf: ({ home, variables }, use) =>
    use(
      (args, { code = 0 } = {}) =>
        new Promise((resolve, reject) => {
          const options = { env: environment(home, variables), cwd: home, maxBuffer: Infinity };
          execFile(program("dpf"), args, options, (error, stdout, stderr) => {
            const exit = error ? (error.signal ?? error.code) : 0;
            if (exit === code) resolve({ stdout, stderr });
            else reject(new Error(`dpf ${args.join(" ")} ended with ${exit}, not ${code}\n${stderr}`));
          });
        }),
    ),
  queuePath: ({ native }, use) => use((answer) => void native.paths.push(answer)),
  shot: ({ page }, use) =>
    use(async (name) => {
      if (process.env.DPF_SHOTS !== "1") return;
      await inBothSchemes(page, (scheme) =>
        page.screenshot({ path: path.join(ROOT, "test-results/shots", `${name}-${scheme}.png`) }),
      );
    }),
});

// The stages of `npm test`. Every cargo call names the whole workspace, so features unify and dependencies build once.
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startPostgres } from "../../tests/support/postgres.mjs";
import { whyParserIsUnavailable } from "../../tests/tsql/tools.mjs";
import { buildUi, cargo } from "./build.mjs";
import { nodeTool, npm } from "./npm.mjs";
import { builtProgram, cache, root } from "./paths.mjs";
import { messageOf, run } from "./programs.mjs";
import { ensureRustLinters, packages, providing } from "./system-packages.mjs";

/**
 * @typedef {object} Stage
 * @property {import("./system-packages.mjs").SystemPackage[]} needs
 * @property {() => string | undefined} [whySkipped]
 * @property {string} [note] Shown in the summary when the stage passes.
 * @property {() => Promise<void>} run Throws on failure.
 */

const tsqlFolder = join(cache, "tsql");
const workspaceNeeds = [...packages.compiler, ...packages.webview];
const postgresNeeds = process.env.DPF_TEST_POSTGRES ? [] : packages.postgres;

/** @type {Promise<void> | undefined} */
let uiBuild;
/** @type {Promise<void> | undefined} */
let workspaceBuild;
/** @type {import("../../tests/support/postgres.mjs").Postgres | undefined} */
let postgres;

function buildUiOnce() {
  uiBuild ??= buildUi();
  return uiBuild;
}

function buildWorkspaceOnce() {
  workspaceBuild ??= buildUiOnce().then(() => cargo(["build", "--workspace"]));
  return workspaceBuild;
}

async function postgresVariable() {
  if (process.env.DPF_TEST_POSTGRES) return {};
  // A zone other than UTC exposes code that mistakes the server's local time for UTC.
  postgres ??= await startPostgres({ fsync: false, timeZone: "Europe/Berlin" });
  return { DPF_TEST_POSTGRES: postgres.url };
}

export async function stopServers() {
  await postgres?.stop();
}

/**
 * Runs every check, so that one failure does not hide the next.
 * @param {(() => Promise<void>)[]} checks
 */
async function runAll(...checks) {
  /** @type {string[]} */
  const failures = [];
  for (const check of checks) await check().catch((error) => failures.push(messageOf(error)));
  if (failures.length > 0) throw new Error(failures.join("\n"));
}

/**
 * Lists the files itself, because Node versions disagree on what a folder argument means.
 * @param {string} folder
 */
function nodeTestArguments(folder) {
  const names = existsSync(join(root, folder)) ? readdirSync(join(root, folder)) : [];
  const files = names.filter((name) => /\.test\.m?js$/.test(name)).map((name) => join(folder, name));
  if (files.length === 0) throw new Error(`${folder} has no *.test.mjs file.`);
  return ["--test", "--test-concurrency=1", "--test-reporter=spec", ...files];
}

/** @param {string} folder */
function emptyFolder(folder) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** @type {Record<string, Stage>} */
export const stages = {
  lint: {
    needs: workspaceNeeds,
    async run() {
      await ensureRustLinters();
      await runAll(
        () => cargo(["fmt", "--all", "--check"]),
        () => nodeTool("biome", ["check", "--error-on-warnings"]),
        () => nodeTool("tsc", ["--project", "tsconfig.json"]),
        () => npm(["run", "typecheck", "--workspace", "ui"]),
        () => buildUiOnce().then(() => cargo(["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"])),
      );
    },
  },

  rust: {
    needs: [...workspaceNeeds, ...postgresNeeds],
    note: process.env.DPF_TEST_SQLSERVER ? undefined : "SQL Server scenarios skipped: DPF_TEST_SQLSERVER is not set",
    async run() {
      emptyFolder(tsqlFolder);
      await buildWorkspaceOnce();
      const env = { ...(await postgresVariable()), DPF_TEST_TSQL_DIR: tsqlFolder };
      await runAll(
        () => run(builtProgram("debug", "dpf-bindings"), ["--check"]),
        () => cargo(["test", "--workspace", "--no-fail-fast"], { env }),
      );
    },
  },

  faults: {
    needs: [...workspaceNeeds, ...postgresNeeds, providing("sqlite3", "sqlite3")],
    whySkipped: () => (process.platform === "win32" ? "these tests send Unix signals" : undefined),
    async run() {
      await buildWorkspaceOnce();
      await run(process.execPath, nodeTestArguments("tests/faults"));
    },
  },

  tsql: {
    needs: packages.pip,
    whySkipped: () => (process.env.CI === "true" ? undefined : whyParserIsUnavailable()),
    run: () => run(process.execPath, nodeTestArguments("tests/tsql"), { env: { DPF_TEST_TSQL_DIR: tsqlFolder } }),
  },

  browser: {
    needs: [...workspaceNeeds, ...postgresNeeds, ...packages.browser],
    async run() {
      await buildWorkspaceOnce();
      const env = await postgresVariable();
      await nodeTool("playwright", ["test", "--config", "tests/browser/playwright.config.ts"], { env });
    },
  },

  window: {
    needs: [...workspaceNeeds, ...postgresNeeds, ...packages.windowTests],
    whySkipped: () => (process.platform === "linux" ? undefined : "these tests drive WebKitGTK, so they need Linux"),
    async run() {
      const tests = nodeTestArguments("tests/window");
      await buildWorkspaceOnce();
      // Keeps the tests off the developer's own screen, keychain and catalogs.
      const home = emptyFolder(join(cache, "window-home"));
      const env = {
        ...(await postgresVariable()),
        GDK_BACKEND: "x11",
        GNOME_KEYRING_CONTROL: undefined,
        XDG_CONFIG_HOME: join(home, "config"),
        XDG_DATA_HOME: join(home, "data"),
        XDG_RUNTIME_DIR: home,
      };
      await run("xvfb-run", ["-a", "dbus-run-session", "--", process.execPath, ...tests], { env });
    },
  },
};

// Stands in for the Tauri window: serves the bundle under its policy and answers its commands.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Page } from "@playwright/test";
import type { Engine, Reply } from "./engine";
import { ORIGIN, ROOT } from "./places";

const { csp } = JSON.parse(readFileSync(path.join(ROOT, "src-tauri/tauri.conf.json"), "utf8")).app.security;
const POLICY = Object.entries(csp)
  .map((directive) => directive.join(" "))
  .join("; ");

export interface NativeWindow {
  /** Answers for the coming native dialogs; null dismisses one. */
  paths: (string | null)[];
  /** Whether closing the window would ask first. */
  unsaved: boolean;
  /** Page errors, policy violations and stray requests. Any of them fails the test. */
  faults: string[];
}

type Arguments = { operation: string; input: unknown; unsaved: boolean };

export async function hostPage(page: Page, engine: Engine, native: NativeWindow): Promise<void> {
  function answer(command: string, { operation, input, unsaved }: Arguments): Reply | Promise<Reply> {
    if (command === "call") return engine.send(operation, input);
    if (command === "pick_path" && native.paths.length > 0) return { ok: native.paths.shift() };
    if (command === "set_unsaved") native.unsaved = unsaved;
    else native.faults.push(`The test has no answer for ${command}`);
    return { ok: null };
  }

  page.on("pageerror", (error) => native.faults.push(error.stack ?? error.message));
  await page.exposeFunction("answerCommand", answer);
  await page.addInitScript(() => {
    const { answerCommand } = window as unknown as { answerCommand: (...given: unknown[]) => Promise<Reply> };
    async function invoke(command: string, given: unknown): Promise<unknown> {
      const reply = await answerCommand(command, given);
      if ("error" in reply) throw reply.error;
      return reply.ok;
    }
    Object.assign(window, { __TAURI_INTERNALS__: { invoke } });
    document.addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) =>
      reportError(new Error(`Content security policy: ${violatedDirective} blocked ${blockedURI}`)),
    );
  });
  await page.route("**/*", (route) => {
    const url = new URL(route.request().url());
    const file = path.join(ROOT, "ui/dist", url.pathname === "/" ? "index.html" : url.pathname);
    if (url.origin === ORIGIN && existsSync(file)) {
      return route.fulfill({ path: file, headers: { "Content-Security-Policy": POLICY } });
    }
    native.faults.push(`Not in ui/dist: ${url}`);
    return route.abort();
  });
}

import path from "node:path";

export const ROOT = path.resolve(import.meta.dirname, "../../..");

/** Answered from disk by Playwright; nothing listens there. */
export const ORIGIN = "http://dpf.localhost";

export function program(name: string): string {
  return path.join(ROOT, "target/debug", process.platform === "win32" ? `${name}.exe` : name);
}

import { spawnSync } from "node:child_process";
import { findPostgresProgram } from "../../tests/support/postgres-cluster.mjs";
import { findProgram, run } from "./programs.mjs";

/**
 * @typedef {object} SystemPackage
 * @property {string} name Debian's name for it.
 * @property {() => boolean} isPresent Looks for the thing itself, so any way of installing it counts.
 */

const isLinux = process.platform === "linux";
export const python = process.platform === "win32" ? "python" : "python3";

/**
 * @param {string} program
 * @param {string[]} args
 */
function succeeds(program, ...args) {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}

/**
 * @param {string} name
 * @param {string[]} programs Any one of them will do.
 * @returns {SystemPackage}
 */
export function providing(name, ...programs) {
  return { name, isPresent: () => programs.some((program) => findProgram(program)) };
}

/** @param {SystemPackage[]} list */
function onLinux(...list) {
  return isLinux ? list : [];
}

/** What each job needs. */
export const packages = {
  compiler: onLinux(providing("build-essential", "c++"), providing("pkg-config", "pkg-config")),
  webview: onLinux({
    name: "libwebkit2gtk-4.1-dev",
    isPresent: () => succeeds("pkg-config", "--exists", "webkit2gtk-4.1"),
  }),
  postgres: [{ name: "postgresql", isPresent: () => Boolean(findPostgresProgram("initdb")) }],
  browser: [providing("chromium", "chromium", "chromium-browser")],
  windowTests: onLinux(
    providing("webkit2gtk-driver", "WebKitWebDriver"),
    providing("xvfb", "xvfb-run"),
    providing("xauth", "xauth"),
    providing("xdotool", "xdotool"),
    providing("dbus", "dbus-run-session"),
    providing("gnome-keyring", "gnome-keyring-daemon"),
  ),
  pip: [{ name: "python3-pip", isPresent: () => succeeds(python, "-m", "pip", "--version") }],
  venv: [{ name: "python3-venv", isPresent: () => succeeds(python, "-c", "import ensurepip") }],
};

/**
 * Installs the missing ones on Debian and Ubuntu; elsewhere fails, naming them.
 * @param {SystemPackage[]} needed
 */
export async function ensureSystemPackages(needed) {
  const missing = [...new Set(needed)].filter(({ isPresent }) => !isPresent()).map(({ name }) => name);
  if (missing.length === 0) return;
  if (!isLinux || !findProgram("apt-get")) {
    throw new Error(`Install your system's equivalent of these Debian packages, then try again: ${missing.join(" ")}`);
  }
  const install = ["install", "--yes", "--no-install-recommends", ...missing];
  const isRoot = process.getuid?.() === 0;
  if (!isRoot && !findProgram("sudo")) throw new Error(`As root, run: apt-get ${install.join(" ")}`);
  const aptGet = (/** @type {string[]} */ args) =>
    run(isRoot ? "env" : "sudo", ["DEBIAN_FRONTEND=noninteractive", "apt-get", ...args]);
  // One unreachable third-party source fails the update, though the install may still work.
  await aptGet(["update"]).catch(() => console.error("Some package lists could not be updated."));
  await aptGet(install);
}

/** A minimal Rust installation has neither. */
export async function ensureRustLinters() {
  if (succeeds("cargo", "fmt", "--version") && succeeds("cargo", "clippy", "--version")) return;
  await run("rustup", ["component", "add", "rustfmt", "clippy"]);
}

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { capture } from "../../scripts/lib/programs.mjs";
import { ensureParser, ensurePowerShell } from "./tools.mjs";

/**
 * @param {string} path A file, or a folder to search at any depth.
 * @returns {string[]}
 */
export function sqlFiles(path) {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => /\.sql$/i.test(name));
  if (names.length === 0) throw new Error(`${path} has no .sql file.`);
  return names.sort().map((name) => join(path, name));
}

/**
 * Parses files as SQL Server 2016 would. Names, types and the text of dynamic SQL are not checked.
 * @param {string[]} files
 * @returns {Promise<{ file: string, line: number, message: string }[]>}
 */
export async function syntaxErrors(files) {
  const powerShell = await ensurePowerShell();
  const script = fileURLToPath(new URL("parse.ps1", import.meta.url));
  const output = await capture(powerShell, ["-NoProfile", "-NonInteractive", "-File", script, await ensureParser()], {
    cwd: process.cwd(),
    input: JSON.stringify(files),
    env: {
      POWERSHELL_TELEMETRY_OPTOUT: "1",
      POWERSHELL_UPDATECHECK: "Off",
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
    },
  });
  return JSON.parse(output);
}

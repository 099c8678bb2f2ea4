// Fetches Microsoft's ScriptDom parser, and a PowerShell to load it in, on first use. Neither is ever shipped.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cache } from "../../scripts/lib/paths.mjs";
import { capture, findProgram } from "../../scripts/lib/programs.mjs";
import { python } from "../../scripts/lib/system-packages.mjs";

const PARSER = "Microsoft.SqlServer.TransactSql.ScriptDom.dll";
const WHEEL_PLATFORM = "manylinux1_x86_64";
const WHEEL = `mssql_cli-1.0.0-py2.py3-none-${WHEEL_PLATFORM}.whl`;
const powerShellPrefix = join(cache, "powershell");

function findPowerShell() {
  return findProgram("pwsh") ?? findProgram("pwsh", [join(powerShellPrefix, "bin")]);
}

export function whyParserIsUnavailable() {
  if (findPowerShell() || findProgram("micromamba")) return undefined;
  return "Microsoft's T-SQL parser needs PowerShell: put pwsh, or micromamba to fetch it, on PATH";
}

export async function ensurePowerShell() {
  const reason = whyParserIsUnavailable();
  if (reason) throw new Error(reason);
  const found = findPowerShell();
  if (found) return found;
  console.error("Fetching PowerShell from conda-forge");
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await capture("micromamba", ["create", "--yes", "--prefix", powerShellPrefix, ...channel, "powershell=7"]);
  return join(powerShellPrefix, "bin", "pwsh");
}

export async function ensureParser() {
  const parser = join(cache, PARSER);
  if (existsSync(parser)) return parser;
  console.error("Fetching Microsoft's T-SQL parser from PyPI");
  await mkdir(cache, { recursive: true });
  const download = await mkdtemp(join(cache, "download-"));
  try {
    const requirements = fileURLToPath(new URL("requirements.txt", import.meta.url));
    const wheelOnly = ["--no-deps", "--only-binary=:all:", `--platform=${WHEEL_PLATFORM}`, "--require-hashes"];
    await capture(python, ["-m", "pip", "download", ...wheelOnly, "--dest", download, "-r", requirements]);
    await capture(python, ["-m", "zipfile", "--extract", join(download, WHEEL), download]);
    await rename(join(download, "mssqlcli", "mssqltoolsservice", "bin", PARSER), parser);
  } finally {
    await rm(download, { recursive: true, force: true });
  }
  return parser;
}

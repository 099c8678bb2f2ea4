// npm run format: applies rustfmt, and Biome's formatting and safe fixes.
import { cargo } from "./lib/build.mjs";
import { ensureNodeModules, nodeTool } from "./lib/npm.mjs";
import { main } from "./lib/programs.mjs";
import { ensureRustLinters } from "./lib/system-packages.mjs";

await main(async () => {
  await ensureRustLinters();
  await ensureNodeModules();
  await cargo(["fmt", "--all"]);
  await nodeTool("biome", ["check", "--write"]);
});

// npm run bindings: writes ui/src/api/bindings.ts from the engine's API.
import { cargo } from "./lib/build.mjs";
import { builtProgram } from "./lib/paths.mjs";
import { main, run } from "./lib/programs.mjs";
import { ensureSystemPackages, packages } from "./lib/system-packages.mjs";

await main(async () => {
  await ensureSystemPackages([...packages.compiler, ...packages.webview]);
  // Only this program: the window needs the built page, which needs the bindings.
  await cargo(["build", "--workspace", "--bin", "dpf-bindings"]);
  await run(builtProgram("debug", "dpf-bindings"), process.argv.slice(2));
});

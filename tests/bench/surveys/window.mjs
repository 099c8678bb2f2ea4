// The real window under Xvfb: its launch beside an empty window's, and each screen.
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";
import { buildUi, cargo } from "../../../scripts/lib/build.mjs";
import { root } from "../../../scripts/lib/paths.mjs";
import { capture } from "../../../scripts/lib/programs.mjs";
import { packages } from "../../../scripts/lib/system-packages.mjs";
import { onEachCatalog } from "./sites.mjs";

const TIMER = fileURLToPath(new URL("../../window/timer.mjs", import.meta.url));

function buildEmptyPage() {
  const folder = join(root, "src-tauri/examples/empty");
  const rolldownOptions = { input: join(folder, "page.js"), output: { entryFileNames: "page.js" } };
  return build({ root: folder, build: { outDir: "page/built", rolldownOptions } });
}

/** @type {import("../workload.mjs").Survey} */
export default {
  name: "window",
  needs: [...packages.webview, ...packages.windowTests],
  whySkipped: () => (process.platform === "linux" ? undefined : "it drives WebKitGTK, so it needs Linux"),
  async run(bench) {
    if (!process.env.DPF_BENCH_BIN) {
      await buildUi();
      await buildEmptyPage();
      await cargo(["build", "--release", "--workspace", "--bin", "dpf-studio", "--example", "empty"]);
    }
    const programs = ["dpf-studio", "examples/empty"].map((name) => join(dirname(bench.dpf), name));
    const home = join(bench.folder, "home");
    return onEachCatalog(bench, "Window", async (catalog) => {
      const env = { DPF_CATALOG: catalog, DPF_HOME: home, XDG_DATA_HOME: home, GDK_BACKEND: "x11" };
      const output = await capture("xvfb-run", ["-a", "dbus-run-session", process.execPath, TIMER, ...programs], {
        env,
      });
      return JSON.parse(output.trim().split("\n").at(-1) ?? "");
    });
  },
};

import { IconPlayerPlay } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature, PaletteAction } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

/** Finds "12", "#12" and "run 12". */
async function findRun(text: string): Promise<PaletteAction[]> {
  const number = Number(/^(?:run\s*)?#?(\d{1,9})$/i.exec(text)?.[1]);
  if (!number) return [];
  const found = await call("list_runs", { process: null, before: number + 1, limit: 1 });
  return found
    .filter(({ run }) => run === number)
    .map(({ run, process }) => ({ label: `Run ${run}`, hint: process, icon: IconPlayerPlay, target: links.run(run) }));
}

export const feature: Feature = {
  routes: [{ path: "/runs/$run", component: lazy(() => import("./RunPage")) }],
  search: findRun,
};

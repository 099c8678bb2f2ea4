import { IconChartLine, IconHistory, IconTopologyStar3 } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { lazy } from "@/components/lazy";

const to = "/history";

export const feature: Feature = {
  routes: [{ path: to, component: lazy(() => import("./HistoryPage")) }],
  nav: [{ section: "Monitor", order: 20, label: "History", icon: IconHistory, to }],
  actions: [
    {
      label: "Show failed runs",
      hint: "History",
      icon: IconHistory,
      target: { to, search: { tab: "runs", status: "unfinished" } },
    },
    {
      label: "Search error text or export runs",
      hint: "History",
      icon: IconHistory,
      target: { to, search: { tab: "runs" } },
    },
    {
      label: "Show slow and failing steps",
      hint: "History",
      icon: IconChartLine,
      target: { to, search: { tab: "steps" } },
    },
    {
      label: "Show the dependency graph",
      hint: "History",
      icon: IconTopologyStar3,
      target: { to, search: { tab: "dependencies" } },
    },
  ],
  extensions: {
    runSections: [
      { id: "changes", label: "What changed", order: 10, component: lazy(() => import("./RunChanges")) },
      { id: "definition", label: "Definition", order: 90, component: lazy(() => import("./RunDefinition")) },
    ],
  },
};

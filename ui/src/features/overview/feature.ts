import { IconLayoutDashboard } from "@tabler/icons-react";
import { lazy } from "react";
import type { Feature } from "@/app/feature";

export const feature: Feature = {
  routes: [{ path: "/", component: lazy(() => import("./OverviewPage")) }],
  nav: [{ section: "Monitor", order: 10, label: "Overview", icon: IconLayoutDashboard, to: "/", alsoUnder: ["/runs"] }],
};

import { IconLayoutDashboard } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { lazy } from "@/components/lazy";

// The first screen loads while the catalog is being opened.
const page = import("./OverviewPage");

export const feature: Feature = {
  routes: [{ path: "/", component: lazy(() => page) }],
  nav: [{ section: "Monitor", order: 10, label: "Overview", icon: IconLayoutDashboard, to: "/", alsoUnder: ["/runs"] }],
};

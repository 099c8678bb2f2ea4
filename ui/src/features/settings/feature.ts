import { IconSettings } from "@tabler/icons-react";
import { lazy } from "react";
import type { Feature } from "@/app/feature";

export const feature: Feature = {
  routes: [{ path: "/settings", component: lazy(() => import("./SettingsPage")) }],
  nav: [{ section: "Manage", order: 20, label: "Settings", icon: IconSettings, to: "/settings" }],
};

import { IconFileDiff } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  routes: [{ path: "/audit", component: lazy(() => import("./AuditPage")) }],
  nav: [{ section: "Manage", order: 15, label: "Audit trail", icon: IconFileDiff, to: "/audit" }],
  actions: [{ label: "Restore an earlier version", hint: "Audit trail", icon: IconFileDiff, target: links.audit() }],
  extensions: {
    processTabs: [{ id: "changes", label: "Changes", order: 60, component: lazy(() => import("./ProcessTab")) }],
    settingsSections: [{ id: "roles", label: "Roles", order: 60, component: lazy(() => import("./RolesSection")) }],
  },
};

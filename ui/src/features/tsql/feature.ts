import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  actions: [{ label: "SQL Server install script", hint: "Settings", target: links.settings("sql-server") }],
  extensions: {
    processTabs: [{ id: "tsql", label: "T-SQL", order: 90, component: lazy(() => import("./ProcessTab")) }],
    runSections: [{ id: "error-log", label: "Error log", order: 40, component: lazy(() => import("./ErrorLog")) }],
    settingsSections: [
      { id: "sql-server", label: "SQL Server", order: 70, component: lazy(() => import("./InstallSection")) },
    ],
  },
};

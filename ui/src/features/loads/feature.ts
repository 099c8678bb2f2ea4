import type { Feature } from "@/app/feature";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  extensions: {
    runSections: [{ id: "tables", label: "Tables", order: 15, component: lazy(() => import("./RunTables")) }],
  },
};

import { lazy } from "react";
import type { Feature } from "@/app/feature";

export const feature: Feature = {
  extensions: {
    runSections: [{ id: "tables", label: "Tables", order: 15, component: lazy(() => import("./RunTables")) }],
  },
};

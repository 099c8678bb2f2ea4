import type { Feature } from "@/app/feature";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  extensions: {
    processTabs: [{ id: "files", label: "Files", order: 55, component: lazy(() => import("./FilesTab")) }],
    runSections: [{ id: "files", label: "Files", order: 20, component: lazy(() => import("./RunFiles")) }],
  },
};

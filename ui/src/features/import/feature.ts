import { IconTransferIn } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  routes: [{ path: "/import", needs: "architect", component: lazy(() => import("./ImportPage")) }],
  nav: [{ section: "Manage", order: 18, label: "Import", needs: "architect", icon: IconTransferIn, to: "/import" }],
  actions: [
    {
      label: "Import SQL Agent jobs",
      hint: "Import",
      needs: "architect",
      icon: IconTransferIn,
      target: { to: "/import" },
    },
    {
      label: "Import LabKey ETL files",
      hint: "Import",
      needs: "architect",
      icon: IconTransferIn,
      target: { to: "/import", search: { source: "labkey" } },
    },
  ],
};

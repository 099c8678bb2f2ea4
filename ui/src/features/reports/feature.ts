import { IconFileSpreadsheet, IconPlus } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";
import { matching, NEW_REPORT } from "./finding";

export const feature: Feature = {
  routes: [{ path: "/reports", component: lazy(() => import("./ReportsPage")) }],
  nav: [{ section: "Build", order: 40, label: "Reports", icon: IconFileSpreadsheet, to: "/reports" }],
  actions: [{ label: "New report", needs: "architect", icon: IconPlus, target: NEW_REPORT }],
  search: async (text) =>
    matching(await call("list_reports", null), text).map(({ code, name }) => ({
      label: name === code ? code : `${name} (${code})`,
      hint: "Report",
      icon: IconFileSpreadsheet,
      target: links.reports(code),
    })),
};

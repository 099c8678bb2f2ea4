import { IconArrowBigUpLines, IconScale } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  routes: [{ path: "/promotion", component: lazy(() => import("./PromotionPage")) }],
  nav: [{ section: "Manage", order: 5, label: "Promotion", icon: IconArrowBigUpLines, to: "/promotion" }],
  actions: [
    { label: "Promote to another catalog", hint: "Promotion", icon: IconArrowBigUpLines, target: { to: "/promotion" } },
    {
      label: "Compare row counts with another environment",
      hint: "Promotion",
      icon: IconScale,
      target: { to: "/promotion", search: { tab: "counts" } },
    },
  ],
};

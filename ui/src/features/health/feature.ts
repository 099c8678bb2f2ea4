import { IconStethoscope, IconTrash } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  routes: [{ path: "/health", component: lazy(() => import("./HealthPage")) }],
  nav: [{ section: "Manage", order: 10, label: "Health", icon: IconStethoscope, to: "/health" }],
  actions: [
    { label: "Check for broken definitions", hint: "Health", icon: IconStethoscope, target: links.health() },
    {
      label: "Clean up unused definitions",
      needs: "architect",
      hint: "Health",
      icon: IconTrash,
      target: { ...links.health(), search: { tab: "unused" } },
    },
  ],
};

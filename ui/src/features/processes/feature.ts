import { IconPlus, IconSitemap } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";
import { matching } from "./matching";

export const feature: Feature = {
  routes: [
    { path: "/processes", component: lazy(() => import("./ProcessList")) },
    { path: "/processes/$name", component: lazy(() => import("./ProcessPage")) },
  ],
  nav: [{ section: "Build", order: 10, label: "Processes", icon: IconSitemap, to: "/processes" }],
  actions: [
    { label: "New process", needs: "architect", icon: IconPlus, target: { to: "/processes", search: { new: "1" } } },
  ],
  search: async (text) =>
    matching(await call("list_processes", null), text).map(({ name }) => ({
      label: name,
      hint: "Process",
      icon: IconSitemap,
      target: links.process(name),
    })),
};

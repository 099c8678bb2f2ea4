import { IconFlask } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";
import { caseLink, casesIn } from "./cases";

export const feature: Feature = {
  routes: [{ path: "/bench", needs: "developer", component: lazy(() => import("./BenchPage")) }],
  nav: [{ section: "Build", order: 20, label: "Test bench", needs: "developer", icon: IconFlask, to: "/bench" }],
  actions: [
    { label: "Try a step", needs: "developer", icon: IconFlask, target: links.bench() },
    {
      label: "Run the test cases",
      needs: "developer",
      icon: IconFlask,
      target: { to: "/bench", search: { view: "cases" } },
    },
  ],
  search: async (text) =>
    casesIn(await call("list_definitions", "test"))
      .filter(({ value }) => value.name.toLowerCase().includes(text.toLowerCase()))
      .map(({ value }) => ({
        label: value.name,
        hint: "Test case",
        needs: "developer" as const,
        icon: IconFlask,
        target: caseLink(value),
      })),
};

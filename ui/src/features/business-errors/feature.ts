import { IconAlertTriangle } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";
import { matches, NEW_ERROR } from "./registry";

export const feature: Feature = {
  routes: [{ path: "/business-errors", component: lazy(() => import("./BusinessErrorsPage")) }],
  nav: [{ section: "Monitor", order: 30, label: "Business errors", icon: IconAlertTriangle, to: "/business-errors" }],
  actions: [{ label: "New business error", needs: "architect", icon: IconAlertTriangle, target: NEW_ERROR }],
  search: async (text) =>
    (await call("list_definitions", "business_error"))
      .flatMap(({ definition }) => (definition.kind === "business_error" ? definition.value : []))
      .filter((error) => matches(error, text))
      .map(({ number, message }) => ({
        label: `${number} ${message}`,
        hint: "Business error",
        icon: IconAlertTriangle,
        target: links.businessErrors(number),
      })),
};

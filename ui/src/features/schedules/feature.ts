import { IconCalendarTime } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  routes: [{ path: "/schedules", component: lazy(() => import("./SchedulesPage")) }],
  nav: [{ section: "Build", order: 30, label: "Schedules", icon: IconCalendarTime, to: "/schedules" }],
  actions: [
    {
      label: "New schedule",
      needs: "architect",
      icon: IconCalendarTime,
      target: { to: "/schedules", search: { new: "1" } },
    },
  ],
  search: async (text) =>
    (await call("list_definitions", "schedule"))
      .flatMap(({ definition }) => (definition.kind === "schedule" ? [definition.value.name] : []))
      .filter((name) => name.toLowerCase().includes(text.toLowerCase()))
      .map((name) => ({ label: name, hint: "Schedule", icon: IconCalendarTime, target: links.schedules(name) })),
  notices: [lazy(() => import("./SchedulerNotice"))],
  extensions: {
    processTabs: [{ id: "schedules", label: "Schedules", order: 40, component: lazy(() => import("./ProcessTab")) }],
    settingsSections: [
      { id: "scheduler", label: "Scheduler", order: 40, component: lazy(() => import("./SchedulerSettings")) },
      { id: "retention", label: "Retention", order: 50, component: lazy(() => import("./RetentionSettings")) },
    ],
  },
};

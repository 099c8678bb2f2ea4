import { IconTerminal2 } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  actions: [
    {
      label: "Allow or refuse command steps",
      hint: "Settings",
      icon: IconTerminal2,
      target: links.settings("commands"),
    },
  ],
  extensions: {
    settingsSections: [
      { id: "commands", label: "Commands", order: 45, component: lazy(() => import("./CommandSettings")) },
    ],
  },
};

import { IconDatabase, IconFileCode, IconPlugConnected, IconSettings } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

const [connections, catalogs, definitions] = ["connections", "catalogs", "definitions"].map((id) => links.settings(id));

export const feature: Feature = {
  routes: [{ path: "/settings", component: lazy(() => import("./SettingsPage")) }],
  nav: [{ section: "Manage", order: 20, label: "Settings", icon: IconSettings, to: "/settings" }],
  actions: [
    {
      label: "New connection",
      needs: "architect",
      icon: IconPlugConnected,
      target: { to: "/settings", search: { section: "connections", new: "1" } },
    },
    { label: "Open or create a catalog", hint: "Settings", icon: IconDatabase, target: catalogs },
    { label: "Apply or export definitions", hint: "Settings", icon: IconFileCode, target: definitions },
  ],
  search: async (text) =>
    (await call("list_connections", null))
      .filter(({ connection }) => connection.name.toLowerCase().includes(text.toLowerCase()))
      .map(({ connection }) => ({
        label: connection.name,
        hint: "Connection",
        icon: IconPlugConnected,
        target: connections,
      })),
  extensions: {
    settingsSections: [
      {
        id: "connections",
        label: "Connections",
        order: 1,
        component: lazy(() => import("./connections/ConnectionsSection")),
      },
      { id: "catalogs", label: "Catalogs", order: 2, component: lazy(() => import("./catalogs/CatalogsSection")) },
      {
        id: "definitions",
        label: "Definitions",
        order: 80,
        component: lazy(() => import("./definitions/DefinitionsSection")),
      },
    ],
  },
};

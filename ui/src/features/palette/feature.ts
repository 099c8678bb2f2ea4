// What no single screen offers to Ctrl+K: steps, mail, settings sections, and commands such as "run nightly".
import { IconMailFast, IconSunMoon, IconUsersGroup } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";
import { request } from "./requests";

export const feature: Feature = {
  actions: [
    {
      label: "Groups",
      hint: "Recipients",
      icon: IconUsersGroup,
      target: { to: "/recipients", search: { tab: "groups" } },
    },
    {
      label: "Send waiting mail now",
      needs: "operator",
      icon: IconMailFast,
      run: () => request({ kind: "retry_mail" }),
      target: links.mail(),
    },
    { label: "Switch between light and dark", icon: IconSunMoon, run: () => request({ kind: "switch_scheme" }) },
  ],
  // It reads the registry, which is not complete until every feature has loaded.
  search: async (text) => (await import("./search")).search(text),
  notices: [lazy(() => import("./RequestHost"))],
};

import { IconMail, IconMailCog } from "@tabler/icons-react";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";

export const feature: Feature = {
  routes: [{ path: "/mail", component: lazy(() => import("./MailPage")) }],
  nav: [{ section: "Notify", order: 20, label: "Mail", icon: IconMail, to: "/mail" }],
  actions: [
    {
      label: "Set up the mail server",
      needs: "architect",
      hint: "SMTP",
      icon: IconMailCog,
      target: links.settings("mail"),
    },
  ],
  notices: [lazy(() => import("./UnsentNotice"))],
  extensions: {
    processTabs: [{ id: "emails", label: "Emails", order: 20, component: lazy(() => import("./EmailsTab")) }],
    runSections: [{ id: "mail", label: "Mail", order: 50, component: lazy(() => import("./RunMail")) }],
    settingsSections: [
      { id: "mail", label: "Mail server", order: 30, component: lazy(() => import("./MailServerSettings")) },
    ],
  },
};

import { IconUser, IconUsers, IconUsersGroup } from "@tabler/icons-react";
import { call } from "@/api";
import type { Feature } from "@/app/feature";
import { links } from "@/app/location";
import { lazy } from "@/components/lazy";
import { groupLink } from "./groupLink";

const slice = { offset: 0, limit: 5 };

export const feature: Feature = {
  routes: [{ path: "/recipients", component: lazy(() => import("./RecipientsPage")) }],
  nav: [{ section: "Notify", order: 10, label: "Recipients", icon: IconUsers, to: "/recipients" }],
  actions: [
    {
      label: "Add a person",
      needs: "recipient_admin",
      hint: "Recipients",
      target: { to: "/recipients", search: { open: "new" } },
    },
    {
      label: "Import recipients",
      needs: "recipient_admin",
      hint: "Recipients",
      target: { to: "/recipients", search: { open: "import" } },
    },
    { label: "Who gets what", hint: "Recipients", target: { to: "/recipients", search: { tab: "grid" } } },
  ],
  search: async (search) => {
    const [people, groups] = await Promise.all([
      call("list_people", { filter: { search, group: null, state: null }, slice }),
      call("list_groups", { search, slice }),
    ]);
    return [
      ...people.rows.map(({ name, email }) => ({
        label: name ? `${name} <${email}>` : email,
        hint: "Person",
        icon: IconUser,
        target: links.recipients(email),
      })),
      ...groups.rows.map(({ name }) => ({ label: name, hint: "Group", icon: IconUsersGroup, target: groupLink(name) })),
    ];
  },
};

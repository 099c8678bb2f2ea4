// Which screens a person is offered.
import { IconLock } from "@tabler/icons-react";
import { Navigate, useLocation } from "@tanstack/react-router";
import { type ReactNode, use } from "react";
import type { AccessRole } from "@/api";
import { allowed, EmptyState, needsRole, RolesContext } from "@/components";
import type { NavEntry } from "./feature";
import { links } from "./location";
import { navEntries } from "./registry";

/** Links and Ctrl+K still reach the processes and reports whose mail they look after. */
const RECIPIENT_ADMIN_SCREENS = ["/recipients", "/mail", "/audit", "/settings"];

const keepsOnlyRecipients = (roles: readonly AccessRole[]): boolean =>
  roles.includes("recipient_admin") && roles.every((role) => role === "viewer" || role === "recipient_admin");

export function useNavEntries(): NavEntry[] {
  const roles = use(RolesContext);
  const entries = allowed(roles, navEntries);
  return keepsOnlyRecipients(roles) ? entries.filter(({ to }) => RECIPIENT_ADMIN_SCREENS.includes(to)) : entries;
}

/** Around every screen: a recipient admin starts in Recipients, and a screen without its role says so. */
export function ScreenGate({ needs, children }: { needs?: AccessRole; children: ReactNode }): ReactNode {
  const roles = use(RolesContext);
  const isHome = useLocation({ select: ({ pathname }) => pathname === links.overview().to });
  if (isHome && keepsOnlyRecipients(roles)) return <Navigate {...links.recipients()} replace />;
  if (needs === undefined || roles.includes(needs)) return children;
  return (
    <EmptyState icon={IconLock} title="Your roles do not include this screen">
      {needsRole(needs)}
    </EmptyState>
  );
}

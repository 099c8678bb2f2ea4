// Shows each person what their roles let them use. The catalog's database is what enforces it.
import { Badge, Tooltip } from "@mantine/core";
import { IconEye } from "@tabler/icons-react";
import { createContext, type ReactNode, use } from "react";
import type { AccessRole } from "@/api/bindings";
import classes from "./access.module.css";

export const ROLES: Record<AccessRole, { label: string; may: string }> = {
  viewer: { label: "Viewer", may: "Reads definitions, history, mail and the audit trail" },
  recipient_admin: { label: "Recipient admin", may: "Keeps recipients, groups and who gets what" },
  developer: { label: "Developer", may: "Tries steps, and keeps test cases" },
  operator: { label: "Operator", may: "Runs, cancels and locks, sends mail, and fires schedules" },
  architect: { label: "Architect", may: "Does everything but rewrite the audit trail" },
};

export const ALL_ROLES = Object.keys(ROLES) as AccessRole[];

/** Every role whose work this login can do. Before a catalog is open, nothing is held back. */
export const RolesContext = createContext<readonly AccessRole[]>(ALL_ROLES);

export function useCan(role: AccessRole): boolean {
  return use(RolesContext).includes(role);
}

/** Those of `items` that need no role, or one of `roles`. */
export function allowed<Item extends { needs?: AccessRole }>(roles: readonly AccessRole[], items: Item[]): Item[] {
  return items.filter(({ needs }) => needs === undefined || roles.includes(needs));
}

export const needsRole = (role: AccessRole): string => `This needs the role dpf_${role}. A DBA can add you to it.`;

interface GateProps {
  needs: AccessRole;
  children: ReactNode;
}

/** Leaves out a control that the role is needed for. */
export function Only({ needs, children }: GateProps): ReactNode {
  return useCan(needs) && children;
}

/** For editors that a disabled fieldset does not reach. */
export const ReadOnlyContext = createContext(false);

/** Fields that everyone may read and only the role may change. */
export function Editable({ needs, children }: GateProps): ReactNode {
  if (useCan(needs)) return children;
  return (
    <ReadOnlyContext value>
      <fieldset disabled className={classes.readOnly}>
        {children}
      </fieldset>
    </ReadOnlyContext>
  );
}

/** Says why there is nothing to save with. Renders nothing for someone who has the role. */
export function ReadOnlyBadge({ needs }: { needs: AccessRole }): ReactNode {
  if (useCan(needs)) return null;
  return (
    <Tooltip label={`Changing it needs the role dpf_${needs}`}>
      <Badge color="gray" flex="none" leftSection={<IconEye size={12} />}>
        Read only
      </Badge>
    </Tooltip>
  );
}

import { Code, Text } from "@mantine/core";
import { IconShieldLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type AccessRole, type CatalogInfo, useOperation } from "@/api";
import {
  ALL_ROLES,
  CodeBlock,
  type Column,
  DataTable,
  EmptyState,
  Loaded,
  Notice,
  Only,
  Pane,
  ROLES,
  Section,
  StatusBadge,
} from "@/components";

const ADD_MEMBER = {
  postgres: "create role night_shift login password '…';\ngrant dpf_operator to night_shift;",
  mssql: "create user night_shift for login night_shift;\nalter role dpf_operator add member night_shift;",
};

export default function RolesSection(): ReactNode {
  return <Loaded query={useOperation("startup", null)}>{({ current }) => current && <Roles {...current} />}</Loaded>;
}

function Roles({ access: { login, roles }, dialect }: CatalogInfo): ReactNode {
  const advice = useOperation("roles_advice", null, { live: false }).data;
  const script = useOperation("roles_script", advice ? null : undefined, { live: false }).data;
  if (dialect === "sqlite") {
    return (
      <EmptyState icon={IconShieldLock} title="A SQLite catalog has no roles">
        Whoever can write its file can do everything. For a team, create a catalog on SQL Server or PostgreSQL, which
        enforce a role for each job.
      </EmptyState>
    );
  }
  const columns: Column<AccessRole>[] = [
    { id: "role", header: "Role", width: 180, cell: (role) => <Code>dpf_{role}</Code> },
    { id: "may", header: "Job", cell: (role) => ROLES[role].may },
    {
      id: "you",
      header: "You",
      width: 80,
      cell: (role) => (roles.includes(role) ? <StatusBadge plain status="success" label="Yes" /> : "No"),
    },
  ];
  return (
    <Pane narrow>
      {script && (
        <>
          <Notice tone="yellow" title="The roles are missing.">
            The catalog works, but this login may not create roles. Have a DBA run this script in the catalog's
            database.
          </Notice>
          <CodeBlock label="Script" text={script} maxHeight={140} />
        </>
      )}
      <Section flush title="Roles" description={`You are signed in as ${login}`}>
        <DataTable label="Roles" columns={columns} rows={ALL_ROLES} rowKey={String} maxHeight={260} empty={null} />
      </Section>
      <Only needs="architect">
        <Section title="Giving someone a role">
          <Text c="dimmed">The database enforces the roles, so a DBA gives them, in the catalog's database.</Text>
          <CodeBlock label="Example" text={ADD_MEMBER[dialect]} />
        </Section>
      </Only>
    </Pane>
  );
}

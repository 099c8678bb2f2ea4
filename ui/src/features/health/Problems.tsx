import { Text } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import type { Finding } from "@/api";
import { type Column, DataTable, EmptyState, formatCount, SearchInput, StatusBadge, Toolbar } from "@/components";
import { columnsWith, matching, ROW_HEIGHT, targetOf } from "./findings";

const COLUMNS: Column<Finding>[] = [
  {
    id: "severity",
    header: "Severity",
    width: 120,
    cell: ({ kind }) =>
      kind === "error" ? <StatusBadge plain status="failed" label="Error" /> : <StatusBadge plain status="warning" />,
  },
  ...columnsWith("Problem", ({ message }) => message),
];

export function Problems({ findings }: { findings: Finding[] }): ReactNode {
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  if (findings.length === 0) {
    return (
      <EmptyState icon={IconCircleCheck} tone="green" title="No problems found">
        Check again after a table, a procedure or a folder has changed.
      </EmptyState>
    );
  }
  const errors = findings.filter(({ kind }) => kind === "error").length;
  return (
    <>
      <Toolbar>
        <SearchInput label="Search problems" onSearch={setSearch} />
        <Text c="dimmed">
          {formatCount(errors, "error")}, {formatCount(findings.length - errors, "warning")}
        </Text>
      </Toolbar>
      <DataTable
        label="Problems"
        columns={COLUMNS}
        rows={matching(findings, search)}
        rowKey={(_, index) => index}
        rowHeight={ROW_HEIGHT}
        onOpen={(finding) => navigate(targetOf(finding))}
        empty={<EmptyState title="No problem matches">Try other words.</EmptyState>}
      />
    </>
  );
}

import { Group, SegmentedControl, Select, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { ColumnRole, ImportColumn, ImportEntry, ImportReport, ImportVerdict } from "@/api";
import { type Column, DataTable, formatNumber, type Status, StatusBadge } from "@/components";
import classes from "./recipients.module.css";

const VERDICTS: Record<ImportVerdict, { label: string; status: Status }> = {
  new: { label: "New", status: "success" },
  changed: { label: "Changed", status: "success" },
  unchanged: { label: "Unchanged", status: "no_work" },
  duplicate: { label: "Duplicate", status: "warning" },
  invalid: { label: "Invalid", status: "failed" },
};

const ROLES: { value: ColumnRole; label: string }[] = [
  { value: "address", label: "Email address" },
  { value: "other_address", label: "Other address" },
  { value: "name", label: "Name" },
  { value: "first_name", label: "First name" },
  { value: "middle_name", label: "Middle name" },
  { value: "last_name", label: "Last name" },
  { value: "groups", label: "Groups" },
  { value: "active", label: "Active" },
  { value: "ignored", label: "Leave out" },
];

const COLUMNS: Column<ImportEntry>[] = [
  { id: "line", header: "Line", width: 64, align: "right", cell: ({ line }) => formatNumber(line) },
  { id: "verdict", header: "Result", width: 116, cell: ({ verdict }) => <StatusBadge plain {...VERDICTS[verdict]} /> },
  { id: "name", header: "Name", width: 160, cell: (entry) => (entry.email ? entry.name : entry.written) },
  { id: "email", header: "Email address", width: 200, cell: ({ email }) => email },
  { id: "groups", header: "Groups", width: 130, cell: ({ groups }) => groups.join(", ") },
  { id: "remarks", header: "Remarks", cell: ({ remarks }) => remarks.join(". ") },
];

export const countOf = ({ entries }: ImportReport, ...verdicts: string[]): number =>
  entries.filter(({ verdict }) => verdicts.includes(verdict)).length;

export function ColumnRoles({
  columns,
  onChange,
}: {
  columns: ImportColumn[];
  onChange: (roles: ColumnRole[]) => void;
}): ReactNode {
  const filled = columns.map((column, index) => ({ ...column, index })).filter(({ example }) => example !== "");
  return (
    <Group gap="xs" wrap="nowrap" style={{ overflowX: "auto" }}>
      {filled.map(({ heading, example, role, index }) => (
        <Select
          key={index}
          w={146}
          flex="none"
          label={
            <Text span inherit truncate display="block" maw={146} title={example}>
              {heading || example}
            </Text>
          }
          data={ROLES}
          value={role}
          onChange={(chosen) => {
            const picked = ROLES.find(({ value }) => value === chosen)?.value ?? role;
            onChange(columns.map((column, other) => (other === index ? picked : column.role)));
          }}
        />
      ))}
    </Group>
  );
}

export function ImportPreview({ report }: { report: ImportReport }): ReactNode {
  const [shown, show] = useState("all");
  const choices = Object.entries(VERDICTS).map(([value, { label }]) => ({
    value,
    label: `${label} ${formatNumber(countOf(report, value))}`,
  }));
  const newGroups = `New groups: ${report.new_groups.join(", ")}`;
  return (
    <>
      <Group wrap="nowrap">
        <SegmentedControl
          aria-label="Entries to show"
          flex="none"
          data={[{ value: "all", label: `All ${formatNumber(report.entries.length)}` }, ...choices]}
          value={shown}
          onChange={show}
        />
        {report.new_groups.length > 0 && (
          <Text c="dimmed" truncate ml="auto" title={newGroups}>
            {newGroups}
          </Text>
        )}
      </Group>
      <div className={classes.frame} style={{ height: "clamp(160px, 100vh - 490px, 520px)" }}>
        <DataTable
          label="Preview"
          columns={COLUMNS}
          rows={report.entries.filter(({ verdict }) => shown === "all" || verdict === shown)}
          rowKey={(_, index) => index}
          rowHeight={32}
          empty={
            <Text c="dimmed" m="auto">
              No such entries.
            </Text>
          }
        />
      </div>
    </>
  );
}

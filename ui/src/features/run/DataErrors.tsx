import { Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { LoggedDataError, Run } from "@/api";
import { links } from "@/app/location";
import { type Column, DataTable, formatCount, formatNumber, ResultGrid, Section, TextLink } from "@/components";
import { UNKNOWN } from "@/components/format";

export function DataErrors({ run }: { run: Run }): ReactNode {
  const errors = run.data_errors;
  const [selected, select] = useState(0);
  const shown = errors[selected];
  if (!shown) return null;

  const columns: Column<LoggedDataError>[] = [
    { id: "step", header: "Step", cell: ({ step_number }) => run.steps[(step_number ?? 0) - 1]?.name ?? UNKNOWN },
    {
      id: "error",
      header: "Error",
      width: 80,
      cell: ({ error }) =>
        error === null ? UNKNOWN : <TextLink target={links.businessErrors(error)}>{error}</TextLink>,
    },
    { id: "database", header: "Database", cell: ({ database }) => database ?? UNKNOWN },
    { id: "table", header: "Table", cell: ({ table }) => table ?? UNKNOWN },
    { id: "column", header: "Column", cell: ({ column }) => column ?? UNKNOWN },
    { id: "company", header: "Company", cell: ({ company }) => company ?? UNKNOWN },
    { id: "rows", header: "Rows", width: 90, align: "right", cell: ({ failed_rows }) => formatNumber(failed_rows) },
    { id: "fixed", header: "Fixed", width: 76, cell: ({ fixed }) => (fixed ? "Yes" : "No") },
  ];
  const total = errors.reduce((sum, { failed_rows }) => sum + failed_rows, 0);
  return (
    <Section title="Data errors" description={formatCount(total, "row")} flush>
      <DataTable
        label="Data errors"
        columns={columns}
        rows={errors}
        rowKey={(_, index) => index}
        rowHeight={30}
        maxHeight={230}
        selectedKey={selected}
        onOpen={(error) => select(errors.indexOf(error))}
        empty={null}
      />
      {shown.sample && (
        <>
          <Text size="xs" c="dimmed" px="md" py="xs" style={{ borderBlock: "1px solid var(--dpf-border)" }}>
            Sample of the selected error: {formatNumber(shown.sample.rows.length)} of{" "}
            {formatCount(shown.failed_rows, "row")}
          </Text>
          <ResultGrid label="Sample rows" {...shown.sample} maxHeight={200} />
        </>
      )}
    </Section>
  );
}

import type { ReactNode } from "react";
import { type RowCounts, type TableResult, useOperation } from "@/api";
import { type Column, DataTable, formatCount, formatNumber, Section, StatusBadge } from "@/components";

const counted = (id: keyof RowCounts, header: string): Column<TableResult> => ({
  id,
  header,
  width: 84,
  align: "right",
  cell: ({ rows }) => formatNumber(rows[id]),
});

const COLUMNS: Column<TableResult>[] = [
  { id: "table", header: "Table", cell: ({ table, source }) => <span title={`From ${source}`}>{table}</span> },
  { id: "status", header: "Result", width: 104, cell: ({ status }) => <StatusBadge plain status={status} /> },
  counted("read", "Read"),
  counted("inserted", "Inserted"),
  counted("updated", "Updated"),
  counted("deleted", "Deleted"),
];
const ERROR: Column<TableResult> = {
  id: "error",
  header: "Error",
  cell: ({ error }) => <span title={error ?? ""}>{error}</span>,
};

/** The result of each table of merge and mirror steps. */
export function TableResults({ tables }: { tables: TableResult[] }): ReactNode {
  if (tables.length === 0) return null;
  const columns = tables.some(({ error }) => error) ? [...COLUMNS, ERROR] : COLUMNS;
  return (
    <Section title="Tables" description={formatCount(tables.length, "table")} flush>
      <DataTable
        label="Tables"
        columns={columns}
        rows={tables}
        rowKey={(_, index) => index}
        rowHeight={30}
        maxHeight={320}
        empty={null}
      />
    </Section>
  );
}

export default function RunTables({ run }: { run: number }): ReactNode {
  return (
    <TableResults tables={useOperation("get_run", run).data?.steps.flatMap(({ detail }) => detail.tables) ?? []} />
  );
}

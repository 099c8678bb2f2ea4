import { MultiSelect, Select, SimpleGrid, Text, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { type CountedTable, type PartitionCount, type TableCheck, useOperation } from "@/api";
import {
  type Column,
  DataTable,
  ErrorNotice,
  formatCount,
  formatNumber,
  Notice,
  Section,
  StatusBadge,
} from "@/components";

interface CountedTableProps {
  connection: string;
  subject: CountedTable;
  result: TableCheck | undefined;
  /** What to call this environment and the other. */
  sides: [string, string];
  disabled: boolean;
  onChange: (subject: CountedTable) => void;
}

export function CountedTableSection(props: CountedTableProps): ReactNode {
  const { connection, subject, result, sides, disabled, onChange } = props;
  const table = useOperation("describe_table", { connection, name: subject.table }, { live: false });
  const columns = table.data?.columns.map(({ name }) => name) ?? [];
  const counts = result?.counts;
  const verdict = result && (
    <StatusBadge
      status={result.matches ? "success" : "failed"}
      label={result.matches ? "Matches" : counts ? "Differs" : "Not counted"}
    />
  );
  const summary =
    counts &&
    (result.matches
      ? `${formatCount(counts.rows, "row")} in ${formatCount(counts.partitions, "partition")}`
      : `${formatNumber(counts.differing)} of ${formatCount(counts.partitions, "partition")}: ` +
        `${formatCount(counts.rows, "row")} against ${formatNumber(counts.to_rows)}`);
  return (
    <Section title={subject.table} description={summary} actions={verdict} flush>
      <SimpleGrid cols={3} px={14} py="sm">
        <MultiSelect
          label="By the values of"
          placeholder={subject.by.length === 0 ? "No column" : undefined}
          searchable
          hidePickedOptions
          disabled={disabled}
          data={columns}
          value={subject.by}
          onChange={(by) => onChange({ ...subject, by })}
        />
        <Select
          label="By the month of"
          placeholder="No date column"
          searchable
          clearable
          clearButtonProps={{ "aria-label": "Do not count by month" }}
          disabled={disabled}
          data={columns}
          value={subject.month}
          onChange={(month) => onChange({ ...subject, month })}
        />
        <TextInput
          label="Its name on the other side"
          placeholder={subject.table}
          disabled={disabled}
          value={subject.to_table ?? ""}
          onChange={({ currentTarget }) => onChange({ ...subject, to_table: currentTarget.value || null })}
        />
      </SimpleGrid>
      <ErrorNotice banner error={table.error} />
      {result?.error && (
        <Notice banner tone="red">
          {result.error}
        </Notice>
      )}
      {counts && (
        <DataTable
          label={`Partitions of ${subject.table}`}
          columns={columnsFor(subject, sides)}
          rows={counts.listed}
          rowKey={(_, index) => index}
          rowHeight={30}
          maxHeight={244}
          empty={null}
        />
      )}
      {counts && counts.listed.length < counts.partitions && (
        <Text c="dimmed" p="sm">
          All were compared. The first {formatNumber(counts.listed.length)} are listed, starting with those that differ.
        </Text>
      )}
    </Section>
  );
}

function columnsFor({ by, month }: CountedTable, [here, there]: [string, string]): Column<PartitionCount>[] {
  const names = month === null ? by : [...by, `Month of ${month}`];
  const values = names.map(
    (header, index): Column<PartitionCount> => ({
      id: `value ${index}`,
      header,
      cell: ({ values }) =>
        values[index] ?? (
          <Text span inherit c="dimmed" fs="italic">
            NULL
          </Text>
        ),
    }),
  );
  const difference = ({ rows, to_rows }: PartitionCount): ReactNode =>
    rows === to_rows ? (
      <StatusBadge plain status="success" label="Same" />
    ) : (
      <StatusBadge
        plain
        status="failed"
        label={`${formatNumber(Math.abs(to_rows - rows))} ${to_rows < rows ? "fewer" : "more"} there`}
      />
    );
  return [
    ...(values.length > 0 ? values : [{ id: "all", header: "Partition", cell: () => "The whole table" }]),
    { id: "here", header: here, width: 130, align: "right", cell: ({ rows }) => formatNumber(rows) },
    { id: "there", header: there, width: 130, align: "right", cell: ({ to_rows }) => formatNumber(to_rows) },
    { id: "difference", header: "Difference", width: 200, cell: difference },
  ];
}

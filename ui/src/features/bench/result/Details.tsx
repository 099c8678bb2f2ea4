import { SimpleGrid, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { DataError, StepView, Tried } from "@/api";
import { type Column, DataTable, Duration, formatNumber, Section, StatusBadge } from "@/components";
import { TableResults } from "../../loads/RunTables";
import { Messages, StepFacts, Values } from "../../run/StepDetails";

const INNER_COLUMNS: Column<StepView>[] = [
  { id: "name", header: "Step", cell: ({ name }) => name },
  { id: "status", header: "Result", width: 120, cell: ({ status }) => <StatusBadge plain status={status} /> },
  {
    id: "took",
    header: "Took",
    width: 90,
    align: "right",
    cell: ({ started, ended }) => <Duration start={started} end={ended} />,
  },
];

const DATA_ERROR_COLUMNS: Column<DataError>[] = [
  { id: "table", header: "Table", cell: ({ table }) => table },
  { id: "column", header: "Column", cell: ({ column }) => column },
  { id: "company", header: "Company", cell: ({ company }) => company },
  { id: "rows", header: "Rows", width: 80, align: "right", cell: ({ failed_rows }) => formatNumber(failed_rows) },
  { id: "fixed", header: "Fixed", width: 70, cell: ({ fixed }) => (fixed ? "Yes" : "No") },
];

function Listed<Row>({ title, columns, rows }: { title: string; columns: Column<Row>[]; rows: Row[] }): ReactNode {
  return (
    rows.length > 0 && (
      <Section title={title} flush>
        <DataTable
          label={title}
          columns={columns}
          rows={rows}
          rowKey={(_, index) => index}
          maxHeight={300}
          empty={null}
        />
      </Section>
    )
  );
}

/** What a run would have logged. */
export function Details({ tried }: { tried: Tried }): ReactNode {
  const { inputs, outputs } = tried.detail;
  return (
    <>
      <StepFacts step={tried} />
      {inputs.length + outputs.length > 0 && (
        <SimpleGrid cols={2}>
          <Values label="Inputs" values={inputs} />
          <Values label="Outputs" values={outputs} />
        </SimpleGrid>
      )}
      {tried.messages.length > 0 ? (
        <Messages messages={tried.messages} />
      ) : (
        <Text c="dimmed">It printed no messages.</Text>
      )}
      <TableResults tables={tried.detail.tables} />
      <Listed title="Nested steps" columns={INNER_COLUMNS} rows={tried.inner_steps} />
      <Listed title="Data errors" columns={DATA_ERROR_COLUMNS} rows={tried.data_errors} />
    </>
  );
}

import { Button, Modal, Text } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type ErrorInProcess, type LoggedDataError, type Raised, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  type Column,
  DataTable,
  formatCount,
  formatNumber,
  Loaded,
  ResultGrid,
  Section,
  TextLink,
  Time,
} from "@/components";

const TABLE_HEIGHT = 250;

const BY_PROCESS: Column<ErrorInProcess>[] = [
  {
    id: "process",
    header: "Process",
    cell: ({ process }) => <TextLink target={links.process(process)}>{process}</TextLink>,
  },
  { id: "last", header: "Last seen", width: 150, cell: ({ last_seen }) => <Time value={last_seen} relative /> },
  { id: "runs", header: "Runs", width: 80, align: "right", cell: ({ runs }) => formatNumber(runs) },
];

const WHEN: Column<Raised | LoggedDataError> = {
  id: "when",
  header: "When",
  width: 164,
  cell: ({ logged, run }) => (
    <TextLink target={links.run(run)}>
      <Time value={logged} />
    </TextLink>
  ),
};

const titled = (text: string): ReactNode => <span title={text}>{text}</span>;

const RAISED: Column<Raised>[] = [
  WHEN,
  { id: "step", header: "Step", cell: ({ process, step }) => titled(`${process} › ${step}`) },
  { id: "message", header: "Message", cell: ({ message }) => titled(message ?? "–") },
];

const placeOf = ({ table, column, process }: LoggedDataError): string =>
  [table, column].filter(Boolean).join(".") || process;

export function Occurrences({ number }: { number: number }): ReactNode {
  const navigate = useNavigate();
  const occurrences = useOperation("business_error_occurrences", number);
  const [sampled, setSampled] = useState<LoggedDataError>();
  const found: Column<LoggedDataError>[] = [
    WHEN,
    { id: "place", header: "Where", cell: (row) => titled([placeOf(row), row.company].filter(Boolean).join(" · ")) },
    { id: "rows", header: "Rows", width: 64, align: "right", cell: ({ failed_rows }) => formatNumber(failed_rows) },
    { id: "fixed", header: "Fixed", width: 60, cell: ({ fixed }) => (fixed ? "Yes" : "No") },
    {
      id: "sample",
      header: "Sample",
      width: 108,
      cell: (row) =>
        row.sample ? (
          <Button size="compact-xs" variant="default" onClick={() => setSampled(row)}>
            Show rows
          </Button>
        ) : (
          "–"
        ),
    },
  ];
  const table = {
    maxHeight: TABLE_HEIGHT,
    rowHeight: 32,
    rowKey: (_: unknown, index: number) => index,
    empty: (
      <Text c="dimmed" p="md">
        It has not occurred in the last 30 days. A check step reports it when it names this number.
      </Text>
    ),
  };
  const openRun = ({ run }: { run: number }): void => void navigate(links.run(run));
  return (
    <Loaded query={occurrences}>
      {({ processes, raised, data_errors }) => (
        <>
          <Section title="Where it occurred" description="In the last 30 days" flush>
            <DataTable {...table} label="Processes" columns={BY_PROCESS} rows={processes} />
          </Section>
          {data_errors.length > 0 && (
            <Section title="Found by checks" description="The latest first" flush>
              <DataTable {...table} label="Data errors" columns={found} rows={data_errors} onOpen={openRun} />
            </Section>
          )}
          {raised.length > 0 && (
            <Section title="Steps that ended with it" description="The latest first" flush>
              <DataTable {...table} label="Steps" columns={RAISED} rows={raised} onOpen={openRun} />
            </Section>
          )}
          {sampled?.sample && (
            <Modal
              opened
              size={860}
              title={`${sampled.sample.rows.length} of ${formatCount(sampled.failed_rows, "row")} in ${placeOf(sampled)}`}
              onClose={() => setSampled(undefined)}
            >
              <ResultGrid label="Sample rows" {...sampled.sample} maxHeight={400} />
            </Modal>
          )}
        </>
      )}
    </Loaded>
  );
}

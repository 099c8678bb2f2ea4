import { Modal } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type ReportRun, usePages } from "@/api";
import { links } from "@/app/location";
import {
  CodeBlock,
  type Column,
  DataTable,
  Duration,
  EmptyState,
  formatNumber,
  Loaded,
  StatusBadge,
  TextLink,
  Time,
} from "@/components";
import { firstPage, nextPage } from "./paging";

const REQUESTS: Record<ReportRun["task"], string> = {
  run: "run",
  send: "send again",
  archive: "rename",
  purge: "delete old",
};

function startedBy({ origin, started_by: user, run, task }: ReportRun): ReactNode {
  if (run !== null) return <TextLink target={links.run(run)}>Run {run}</TextLink>;
  if (origin === "tsql") return `${user}, T-SQL: ${REQUESTS[task]}`;
  return origin === "schedule" ? "A schedule" : user;
}

const result = ({ status, message }: ReportRun): string =>
  message ?? (status === "pending" ? "Waiting for a scheduler to take it" : "");

const COLUMNS: Column<ReportRun>[] = [
  { id: "status", header: "Status", width: 130, cell: ({ status }) => <StatusBadge plain status={status} /> },
  {
    id: "started",
    header: "Started",
    width: 140,
    cell: (run) => <Time format="second" value={run.started ?? run.requested} />,
  },
  {
    id: "took",
    header: "Took",
    width: 90,
    align: "right",
    cell: (run) => <Duration start={run.started} end={run.ended} />,
  },
  { id: "rows", header: "Rows", width: 90, align: "right", cell: ({ rows }) => formatNumber(rows) },
  { id: "by", header: "Started by", width: 160, cell: startedBy },
  { id: "result", header: "Result", cell: result },
];

export function RunsTab({ code }: { code: string }): ReactNode {
  const runs = usePages("list_report_runs", firstPage(code), { rows: (page) => page, next: nextPage });
  const [opened, open] = useState<ReportRun>();
  return (
    <Loaded query={runs}>
      {(rows) => (
        <>
          <DataTable
            label="Runs"
            columns={COLUMNS}
            rows={rows}
            rowKey={({ id }) => id}
            paging={runs}
            onOpen={(run) => run.message && open(run)}
            empty={
              <EmptyState icon={IconHistory} title="It has not run yet">
                Press Run, add a schedule, or make it a step of a process.
              </EmptyState>
            }
          />
          <Modal opened={opened !== undefined} title="Result" size="lg" onClose={() => open(undefined)}>
            {opened && <CodeBlock label="Result" text={result(opened)} />}
          </Modal>
        </>
      )}
    </Loaded>
  );
}

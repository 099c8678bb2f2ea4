import { Box, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useCallback, useMemo } from "react";
import { type RunSummary, usePages } from "@/api";
import { links } from "@/app/location";
import {
  Chart,
  type ChartProps,
  type Column,
  DataTable,
  Duration,
  EmptyState,
  formatCount,
  formatDuration,
  formatTime,
  Loaded,
  STATUSES,
  StatusBadge,
  Time,
} from "@/components";
import { StartedBy } from "../run/StartedBy";

const PAGE_SIZE = 100;

const COLUMNS: Column<RunSummary>[] = [
  { id: "run", header: "Run", width: 84, align: "right", cell: ({ run }) => run },
  { id: "status", header: "Result", width: 124, cell: ({ status }) => <StatusBadge plain status={status} /> },
  { id: "started", header: "Started", width: 160, cell: ({ started }) => <Time value={started} format="second" /> },
  {
    id: "took",
    header: "Took",
    width: 100,
    align: "right",
    cell: ({ started, ended }) => <Duration start={started} end={ended} />,
  },
  { id: "origin", header: "Started by", width: 190, cell: (run) => <StartedBy run={run} /> },
  { id: "error", header: "Problem", cell: (run) => [run.error_step, run.error_message].filter(Boolean).join(": ") },
];

export function RunsTab({ process }: { process: string }): ReactNode {
  const navigate = useNavigate();
  const open = ({ run }: RunSummary): void => void navigate(links.run(run));
  const runs = usePages(
    "list_runs",
    { process, before: null, limit: PAGE_SIZE },
    {
      rows: (page) => page,
      next: (page, input) => (page.length < PAGE_SIZE ? undefined : { ...input, before: page.at(-1)?.run ?? null }),
    },
  );
  return (
    <Loaded query={runs}>
      {(rows) => (
        <>
          <DurationChart runs={rows} onOpen={open} />
          <DataTable
            label="Runs"
            columns={COLUMNS}
            rows={rows}
            rowKey={({ run }) => run}
            paging={runs}
            onOpen={open}
            empty={
              <EmptyState icon={IconHistory} title="It has not run yet">
                Press Run, or Ctrl+Enter. Runs from a schedule, the command or T-SQL appear here too.
              </EmptyState>
            }
          />
        </>
      )}
    </Loaded>
  );
}

const took = ({ started, ended }: RunSummary): number => Date.parse(ended ?? started) - Date.parse(started);

function describe(run: RunSummary): string {
  const title = `${run.origin === "sample" ? "Sample run" : "Run"} ${run.run} · ${STATUSES[run.status].label}`;
  return `${title}\n${formatTime(run.started)}\n${formatDuration(took(run))}`;
}

function DurationChart({ runs, onOpen }: { runs: RunSummary[]; onOpen: (run: RunSummary) => void }): ReactNode {
  const shown = useMemo(
    () =>
      runs
        .slice(0, PAGE_SIZE)
        .filter(({ ended }) => ended !== null)
        .reverse(),
    [runs],
  );
  const option = useCallback<ChartProps["option"]>(
    (_, statusColor) => ({
      grid: { top: 12 },
      xAxis: { type: "category", data: shown.map(({ started }) => formatTime(started)) },
      yAxis: { type: "value", minInterval: 1, axisLabel: { formatter: (millis: number) => formatDuration(millis) } },
      tooltip: { formatter: (mark) => ("name" in mark ? String((mark.data as { note: string }).note) : "") },
      series: {
        type: "bar",
        // A run of a few milliseconds must still be seen and clicked beside one of an hour.
        barMinHeight: 6,
        data: shown.map((run) => ({
          value: took(run),
          note: describe(run),
          itemStyle: { color: statusColor(run.status), opacity: run.origin === "sample" ? 0.45 : 1 },
        })),
      },
    }),
    [shown],
  );
  if (shown.length === 0) return null;
  return (
    <Box px="lg" py="sm" flex="none" style={{ borderBottom: "1px solid var(--dpf-border)" }}>
      <Text size="xs" c="dimmed">
        Duration of the last {formatCount(shown.length, "run")}. Click a bar to open it.
        {shown.some(({ origin }) => origin === "sample") && " Pale bars are made-up sample history."}
      </Text>
      <Chart
        label="Duration of each run"
        height={160}
        option={option}
        onClick={({ dataIndex }) => shown[dataIndex] && onOpen(shown[dataIndex])}
      />
    </Box>
  );
}

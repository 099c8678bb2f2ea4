import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { type HistoryFilter, type MeasuredRun, usePages } from "@/api";
import { links } from "@/app/location";
import { type Column, DataTable, Duration, formatNumber, Loaded, StatusBadge, Time } from "@/components";
import { NoRuns } from "./NoRuns";
import { explainMarks, MARKS, problemOf } from "./words";

const PAGE_SIZE = 100;

function note(run: MeasuredRun): ReactNode {
  const text = [explainMarks(run), problemOf(run)].filter(Boolean).join(". ");
  const marks = run.unusual.map((mark) => MARKS[mark]).join(", ");
  return (
    <span title={text}>
      {marks && <StatusBadge status="warning" label={marks} />} {text}
    </span>
  );
}

const COLUMNS: Column<MeasuredRun>[] = [
  { id: "run", header: "Run", width: 80, align: "right", cell: ({ run }) => run },
  { id: "process", header: "Process", width: 170, cell: ({ process }) => <span title={process}>{process}</span> },
  { id: "status", header: "Result", width: 120, cell: ({ status }) => <StatusBadge plain status={status} /> },
  { id: "started", header: "Started", width: 160, cell: ({ started }) => <Time value={started} /> },
  {
    id: "took",
    header: "Took",
    width: 100,
    align: "right",
    cell: (run) => <Duration start={run.started} end={run.ended} />,
  },
  { id: "rows", header: "Rows written", width: 110, align: "right", cell: ({ written }) => formatNumber(written) },
  { id: "note", header: "Note", cell: note },
];

export function RunsTab({ filter }: { filter: HistoryFilter }): ReactNode {
  const navigate = useNavigate();
  const runs = usePages(
    "search_runs",
    { filter, before: null, limit: PAGE_SIZE },
    {
      rows: (page) => page,
      next: (page, input) => (page.length < PAGE_SIZE ? undefined : { ...input, before: page.at(-1)?.run ?? null }),
    },
  );
  return (
    <Loaded query={runs}>
      {(rows) => (
        <DataTable
          label="Runs"
          columns={COLUMNS}
          rows={rows}
          rowKey={({ run }) => run}
          paging={runs}
          onOpen={({ run }) => void navigate(links.run(run))}
          empty={<NoRuns />}
        />
      )}
    </Loaded>
  );
}

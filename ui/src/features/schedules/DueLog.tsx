import { IconHistory } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { usePages } from "@/api";
import type { DueTime } from "@/api/bindings";
import { links } from "@/app/location";
import { type Column, DataTable, EmptyState, formatDuration, Loaded, TextLink, Time } from "@/components";
import { DueBadge } from "./columns";

const PAGE = 200;

function notes({ late, overlong, started, due, reason }: DueTime): string {
  const lateness = started
    ? `Started ${formatDuration(Date.parse(started) - Date.parse(due))} after this time`
    : "Late";
  return [late && lateness, overlong && "Ran longer than it should", reason].filter(Boolean).join(". ");
}

const COLUMNS: Column<DueTime>[] = [
  { id: "due", header: "Due", width: 160, cell: ({ due }) => <Time value={due} format="second" /> },
  { id: "schedule", header: "Schedule", width: 160, cell: ({ schedule }) => schedule },
  { id: "outcome", header: "Outcome", width: 130, cell: (due) => <DueBadge due={due} /> },
  {
    id: "run",
    header: "Run",
    width: 80,
    align: "right",
    cell: ({ run }) => (run === null ? "–" : <TextLink target={links.run(run)}>{run}</TextLink>),
  },
  { id: "notes", header: "Notes", cell: (due) => <span title={notes(due)}>{notes(due)}</span> },
];

/** Past due times, newest first: of one schedule, or of all. */
export function DueLog({ schedule }: { schedule: string | null }): ReactNode {
  const log = usePages(
    "list_due_times",
    { schedule, before: null, limit: PAGE },
    {
      rows: (page) => page,
      next: (page, input) => {
        const last = page[PAGE - 1];
        return last && { ...input, before: { due: last.due, id: last.id } };
      },
    },
  );
  return (
    <Loaded query={log}>
      {(rows) => (
        <DataTable
          label="Due times"
          columns={COLUMNS}
          rows={rows}
          rowKey={({ id }) => id}
          paging={log}
          empty={
            <EmptyState icon={IconHistory} title="No due times yet">
              While a scheduler is running, each due time appears here with what became of it.
            </EmptyState>
          }
        />
      )}
    </Loaded>
  );
}

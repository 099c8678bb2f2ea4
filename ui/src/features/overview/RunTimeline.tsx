import { Group, SegmentedControl } from "@mantine/core";
import { IconTimeline } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useMemo, useState } from "react";
import { type ComingDue, type NextDue, type TimelineRun, useOperation } from "@/api";
import { links, useSearchParam } from "@/app/location";
import {
  type Column,
  EmptyState,
  ErrorNotice,
  formatNumber,
  Gantt,
  type GanttRow,
  LinkButton,
  Loaded,
  SearchInput,
  Section,
  type Target,
  Time,
  useNow,
} from "@/components";

const HOUR = 3_600_000;
/** The period moves on in steps, so that it is not asked for again at each tick. */
const STEP = 5 * 60_000;
const AROUND_NOW = { value: "day", label: "24 hours", back: 18, ahead: 6 };
const SPANS = [
  { value: "hours", label: "4 hours", back: 3, ahead: 1 },
  AROUND_NOW,
  { value: "past", label: "Past 3 days", back: 72, ahead: 1 },
  { value: "next", label: "Next 24 hours", back: 0.5, ahead: 24 },
];

interface Lane extends GanttRow {
  target: Target;
  runs: number;
  next?: string;
}

const COLUMNS: Column<Lane>[] = [
  { id: "runs", header: "Runs", width: 64, align: "right", cell: ({ runs }) => formatNumber(runs) },
  { id: "next", header: "Next", width: 120, cell: ({ next }) => <Time value={next} relative /> },
];

/** Those with trouble first, then in the order in which they start. */
function lanesOf(runs: TimelineRun[], coming: ComingDue[], due: NextDue[]): Lane[] {
  const lanes = new Map<string, Lane>();
  function laneOf(id: string, label: string, target: Target): Lane {
    const lane = lanes.get(id) ?? { id, label, target, runs: 0, status: "pending", bars: [] };
    lanes.set(id, lane);
    return lane;
  }
  const ofProcess = (name: string): Lane => laneOf(`process ${name.toLowerCase()}`, name, links.history(name));
  for (const { run, process, status, started, ended } of [...runs].reverse()) {
    const lane = ofProcess(process);
    lane.bars.push({ id: run, status, start: started, end: ended, label: `Run ${run}` });
    lane.runs += 1;
    lane.status = status;
  }
  for (const { schedule, process, report, times } of coming) {
    const lane = process
      ? ofProcess(process)
      : laneOf(`report ${report}`, `Report ${report}`, links.reports(report ?? ""));
    for (const time of times) {
      lane.bars.push({ id: `${time} ${schedule}`, status: "pending", start: time, end: null, label: schedule });
      if (!lane.next || time < lane.next) lane.next = time;
    }
  }
  // Also where it lies beyond the period.
  for (const { process, next } of due) {
    const lane = lanes.get(`process ${process.toLowerCase()}`);
    if (lane) lane.next ??= next;
  }
  const urgency = ({ status }: Lane): number => ["running", "interrupted", "failed"].indexOf(status ?? "");
  const first = ({ bars }: Lane): number => new Date(bars[0]?.start ?? 0).getTime();
  return [...lanes.values()].sort((a, b) => urgency(b) - urgency(a) || first(a) - first(b));
}

export function RunTimeline(): ReactNode {
  const navigate = useNavigate();
  const [chosen, choose] = useSearchParam("span");
  const [search, setSearch] = useState("");
  const span = SPANS.find(({ value }) => value === chosen) ?? AROUND_NOW;
  const now = Math.floor(useNow(60_000) / STEP) * STEP;
  const period = {
    from: new Date(now - span.back * HOUR).toISOString(),
    to: new Date(now + span.ahead * HOUR).toISOString(),
  };
  const past = useOperation("run_timeline", period, { keepPrevious: true });
  const coming = useOperation("coming_due_times", period, { keepPrevious: true });
  const due = useOperation("next_due_times", null).data;
  const lanes = useMemo(
    () => lanesOf(past.data?.runs ?? [], coming.data ?? [], due ?? []),
    [past.data, coming.data, due],
  );
  const notes = [
    past.data?.has_more ? "The latest 10,000 runs" : "Hollow marks are still to come",
    coming.data?.some(({ has_more }) => has_more) && "at most 300 due times a schedule",
  ];
  const toProcesses = (
    <LinkButton variant="default" target={links.processes()}>
      Go to processes
    </LinkButton>
  );
  return (
    <Section
      title="Timeline"
      description={notes.filter(Boolean).join("; ")}
      flush
      actions={
        <Group gap="xs" wrap="nowrap">
          <SearchInput label="Find a process" width={170} onSearch={setSearch} />
          <SegmentedControl
            aria-label="Period"
            data={SPANS.map(({ value, label }) => ({ value, label }))}
            value={span.value}
            onChange={choose}
          />
        </Group>
      }
    >
      <ErrorNotice banner error={coming.error} />
      <Loaded query={past}>
        {() => (
          <Gantt
            label="Past and coming runs"
            rowHeader="Process"
            rows={lanes.filter(({ label }) => label.toLowerCase().includes(search.toLowerCase()))}
            period={period}
            columns={COLUMNS}
            maxHeight={640}
            onSelect={({ target }) => void navigate(target)}
            onOpenBar={({ id, label }) =>
              void navigate(typeof id === "number" ? links.run(id) : links.schedules(label))
            }
            empty={
              <EmptyState icon={IconTimeline} title="Nothing ran or is due in this period" action={toProcesses}>
                {search ? "Clear the search, or choose another period." : "Run a process, or give it a schedule."}
              </EmptyState>
            }
          />
        )}
      </Loaded>
    </Section>
  );
}

import { Checkbox, Text } from "@mantine/core";
import { type ReactNode, useMemo, useState } from "react";
import type { RowCounts, Run, SkipReason, Status, StepView } from "@/api";
import {
  type Column,
  Duration,
  formatNumber,
  Gantt,
  type GanttRow,
  SearchInput,
  Section,
  STATUSES,
} from "@/components";

/** More than fit without scrolling. */
const STEPS_IN_VIEW = 10;
const ROW_HEIGHT = 30;
const QUIET: Status[] = ["success", "no_work", "skipped", "pending"];

export const SKIP_REASONS: Record<SkipReason, { short: string; long: string }> = {
  disabled: { short: "Disabled", long: "It is disabled." },
  environment: { short: "Not here", long: "It is not meant for this environment." },
  done_before: { short: "Done before", long: "It was done in the run that this one resumes." },
  before_start: { short: "Skipped", long: "The run started from another step." },
  no_work: { short: "No work", long: "A step before it found no work." },
  not_reached: { short: "Not reached", long: "The run ended before its turn." },
};

type StepRow = GanttRow & { step: StepView };

function changedRows({ inserted, updated, deleted }: RowCounts): number | null {
  const known = [inserted, updated, deleted].filter((count) => count !== null);
  return known.length === 0 ? null : known.reduce((sum, count) => sum + count);
}

export function StepDuration({ step }: { step: StepView }): ReactNode {
  // A step that was cut off has no end, and must not tick for ever.
  return <Duration start={step.ended !== null || step.status === "running" ? step.started : null} end={step.ended} />;
}

const COLUMNS: Column<StepRow>[] = [
  {
    id: "rows",
    header: "Rows changed",
    width: 116,
    align: "right",
    cell: ({ step }) => formatNumber(changedRows(step.rows)),
  },
  {
    id: "took",
    header: "Took",
    width: 112,
    align: "right",
    cell: ({ step }) =>
      step.skipped_because ? (
        <Text c="dimmed">{SKIP_REASONS[step.skipped_because].short}</Text>
      ) : (
        <StepDuration step={step} />
      ),
  },
];

function toRow(step: StepView, position: number): StepRow {
  const bars = step.attempts.map(({ status, started, ended }, index) => ({
    id: index,
    status,
    start: started,
    end: ended,
    label: step.attempts.length > 1 ? `${step.name}, attempt ${index + 1}` : step.name,
  }));
  return { id: String(position), label: step.name, status: step.status, bars, step };
}

function tally(steps: StepView[]): string {
  const counts = Object.entries(STATUSES).map(([status, { label }]) => ({
    label,
    count: steps.filter((step) => step.status === status).length,
  }));
  return counts
    .filter(({ count }) => count > 0)
    .map(({ label, count }) => `${formatNumber(count)} ${label.toLowerCase()}`)
    .join(" · ");
}

interface TimelineProps {
  run: Run;
  selected: number;
  onSelect: (step: StepView) => void;
}

export function StepTimeline({ run: { steps }, selected, onSelect }: TimelineProps): ReactNode {
  const [text, setText] = useState("");
  const [onlyNotable, setOnlyNotable] = useState(false);
  const all = useMemo(() => steps.map(toRow), [steps]);
  const rows = all.filter(
    ({ step }) => step.name.toLowerCase().includes(text.toLowerCase()) && !(onlyNotable && QUIET.includes(step.status)),
  );
  const filters = steps.length > STEPS_IN_VIEW && (
    <>
      <Checkbox
        label="Only running and problems"
        mr="xs"
        checked={onlyNotable}
        onChange={() => setOnlyNotable(!onlyNotable)}
      />
      <SearchInput label="Search steps" width={180} onSearch={setText} />
    </>
  );
  return (
    <Section title="Steps" description={tally(steps)} actions={filters} flush>
      <Gantt
        label="Steps"
        rowHeader="Step"
        rows={rows}
        columns={COLUMNS}
        maxHeight={(STEPS_IN_VIEW + 1.5) * ROW_HEIGHT}
        selectedId={String(selected)}
        onSelect={({ step }) => onSelect(step)}
        empty={
          <Text c="dimmed" p="md">
            {steps.length === 0 ? "No step has been logged." : "No step matches."}
          </Text>
        }
      />
    </Section>
  );
}

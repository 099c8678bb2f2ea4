import { Group, Switch, Text } from "@mantine/core";
import { IconEye, IconPencil } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useAction } from "@/api";
import type { DueOutcome, DueTime, ScheduleInfo } from "@/api/bindings";
import { links } from "@/app/location";
import {
  type Column,
  Editable,
  IconButton,
  type Status,
  StatusBadge,
  TextLink,
  Time,
  useCan,
  useNow,
} from "@/components";

const OUTCOMES: Record<DueOutcome, { status: Status; label: string }> = {
  claimed: { status: "pending", label: "Waiting" },
  building: { status: "running", label: "Building" },
  fired: { status: "success", label: "Success" },
  skipped: { status: "skipped", label: "Skipped" },
  missed: { status: "warning", label: "Missed" },
  failed: { status: "failed", label: "Failed" },
};

/** What became of a due time; once it has a run, how that stands. */
export function DueBadge({ due }: { due: DueTime }): ReactNode {
  return <StatusBadge plain {...(due.run_status ? { status: due.run_status } : OUTCOMES[due.outcome])} />;
}

function ActiveSwitch({ name, paused }: { name: string; paused: boolean }): ReactNode {
  const setPaused = useAction("set_schedule_paused");
  return (
    <Editable needs="architect">
      <Switch
        aria-label={`${name} is active`}
        checked={!paused}
        onChange={(event) => setPaused.mutate({ name, paused: !event.currentTarget.checked })}
      />
    </Editable>
  );
}

function EditButton({ name, onClick }: { name: string; onClick: () => void }): ReactNode {
  const canEdit = useCan("architect");
  return (
    <Group>
      <IconButton
        icon={canEdit ? IconPencil : IconEye}
        label={`${canEdit ? "Edit" : "Show"} ${name}`}
        onClick={onClick}
      />
    </Group>
  );
}

function Next({ info: { schedule, next } }: { info: ScheduleInfo }): ReactNode {
  const now = useNow(15_000);
  if (next === null) {
    return (
      <Text span inherit c="dimmed">
        {schedule.paused ? "Paused" : "Ended"}
      </Text>
    );
  }
  return Date.parse(next) < now - 60_000 ? (
    <StatusBadge plain status="warning" label="Overdue" />
  ) : (
    <Time value={next} />
  );
}

function Runs({ info: { schedule } }: { info: ScheduleInfo }): ReactNode {
  if (schedule.process) return <TextLink target={links.process(schedule.process)}>{schedule.process}</TextLink>;
  return <TextLink target={links.reports(schedule.report ?? undefined)}>Report {schedule.report}</TextLink>;
}

interface Options {
  onEdit: (info: ScheduleInfo) => void;
  /** On the page of what they run. */
  embedded: boolean;
}

export function scheduleColumns({ onEdit, embedded }: Options): Column<ScheduleInfo>[] {
  const runs: Column<ScheduleInfo> = { id: "runs", header: "Runs", width: 140, cell: (info) => <Runs info={info} /> };
  return [
    {
      id: "active",
      header: "Active",
      width: 76,
      cell: ({ schedule }) => <ActiveSwitch name={schedule.name} paused={schedule.paused} />,
    },
    {
      id: "name",
      header: "Name",
      width: 150,
      cell: ({ schedule: { name } }) => (embedded ? <TextLink target={links.schedules(name)}>{name}</TextLink> : name),
    },
    ...(embedded ? [] : [runs]),
    { id: "when", header: "When", cell: ({ sentence }) => <span title={sentence}>{sentence}</span> },
    { id: "next", header: "Next", width: 124, cell: (info) => <Next info={info} /> },
    { id: "last", header: "Last", width: 120, cell: ({ last }) => (last ? <DueBadge due={last} /> : "–") },
    {
      id: "edit",
      header: "Edit",
      width: 56,
      cell: (info) => <EditButton name={info.schedule.name} onClick={() => onEdit(info)} />,
    },
  ];
}

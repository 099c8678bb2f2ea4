import { Button, Title } from "@mantine/core";
import { IconCalendarTime, IconPlus, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/api";
import type { ScheduleInfo } from "@/api/bindings";
import { useSearchParam } from "@/app/location";
import { DataTable, EmptyState, Loaded, Only, Page, SearchInput, Split, StatusBadge, Toolbar } from "@/components";
import { scheduleColumns } from "./columns";
import { DueLog } from "./DueLog";
import { ScheduleEditor } from "./ScheduleEditor";
import { useSchedulerStatus } from "./useScheduler";

function SchedulerBadge(): ReactNode {
  const status = useSchedulerStatus().data;
  const [first, second] = status?.alive ?? [];
  if (!status || !first) return null;
  const where = status.this_window ? "in this window" : `on ${first.machine}`;
  const label = second ? `${status.alive.length} schedulers running` : `Scheduler running ${where}`;
  return <StatusBadge status="success" label={label} />;
}

function matches({ schedule, sentence }: ScheduleInfo, text: string): boolean {
  return [schedule.name, schedule.process, schedule.report, sentence]
    .join("\n")
    .toLowerCase()
    .includes(text.toLowerCase());
}

export default function SchedulesPage(): ReactNode {
  const schedules = useOperation("list_schedules", { process: null, report: null });
  const [name, setName] = useSearchParam("name");
  const [isNew, setNew] = useSearchParam("new");
  const [editing, setEditing] = useState<ScheduleInfo>();
  const [text, setText] = useState("");
  const selected = schedules.data?.find(({ schedule }) => schedule.name === name)?.schedule.name ?? null;
  const hasAny = Boolean(schedules.data?.length);

  const create = (
    <Only needs="architect">
      <Button leftSection={<IconPlus size={14} />} onClick={() => setNew("1")}>
        New schedule
      </Button>
    </Only>
  );
  const showAll = selected && (
    <Button size="xs" variant="default" onClick={() => setName(null)}>
      Show all schedules
    </Button>
  );
  const list = (rows: ScheduleInfo[]): ReactNode => (
    <DataTable
      label="Schedules"
      columns={scheduleColumns({ onEdit: setEditing, embedded: false })}
      rows={rows.filter((info) => matches(info, text))}
      rowKey={({ schedule }) => schedule.name}
      selectedKey={selected}
      onOpen={({ schedule }) => setName(schedule.name)}
      empty={
        <EmptyState icon={IconSearch} title="No schedule matches">
          Try a part of its name, or of what it runs.
        </EmptyState>
      }
    />
  );
  const log = (
    <>
      <Toolbar actions={showAll}>
        <Title order={2} size="h3">
          {selected ? `Due times of ${selected}` : "Due times"}
        </Title>
      </Toolbar>
      <DueLog schedule={selected} />
    </>
  );
  const actions = hasAny && (
    <>
      <SearchInput label="Search schedules" onSearch={setText} />
      {create}
    </>
  );
  return (
    <Page title="Schedules" meta={<SchedulerBadge />} actions={actions}>
      <Loaded query={schedules}>
        {(rows) =>
          hasAny ? (
            <Split stacked size="48%" first={list(rows)} second={log} />
          ) : (
            <EmptyState icon={IconCalendarTime} title="No schedules yet" action={create}>
              A schedule runs a process or a report unattended: every night, every ten minutes, on the last business day
              of the month.
            </EmptyState>
          )
        }
      </Loaded>
      {isNew && <ScheduleEditor onClose={() => setNew(null)} />}
      {editing && <ScheduleEditor stored={editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}

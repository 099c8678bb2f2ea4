import { Button } from "@mantine/core";
import { IconCalendarTime, IconPlus } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/api";
import type { ScheduleInfo } from "@/api/bindings";
import { DataTable, EmptyState, Loaded, Only, Section } from "@/components";
import { scheduleColumns } from "./columns";
import { ScheduleEditor, type ScheduleTarget } from "./ScheduleEditor";

/** The schedules of one process or report, as a section for a `Pane`. */
export function ScheduleList({ target }: { target: ScheduleTarget }): ReactNode {
  const schedules = useOperation("list_schedules", { process: null, report: null, ...target });
  const [editing, setEditing] = useState<ScheduleInfo | "new">();
  const add = (
    <Only needs="architect">
      <Button size="xs" variant="default" leftSection={<IconPlus size={14} />} onClick={() => setEditing("new")}>
        Add schedule
      </Button>
    </Only>
  );
  return (
    <Section flush title="Schedules" actions={add}>
      <Loaded query={schedules}>
        {(rows) => (
          <DataTable
            label="Schedules"
            columns={scheduleColumns({ onEdit: setEditing, embedded: true })}
            rows={rows}
            rowKey={({ schedule }) => schedule.name}
            onOpen={setEditing}
            maxHeight={320}
            empty={
              <EmptyState icon={IconCalendarTime} title="Not scheduled">
                Add a schedule to run it unattended.
              </EmptyState>
            }
          />
        )}
      </Loaded>
      {editing && (
        <ScheduleEditor
          stored={editing === "new" ? undefined : editing}
          target={target}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Section>
  );
}

export default ScheduleList;

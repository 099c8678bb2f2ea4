import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import { formatCount, Notice, useCan } from "@/components";
import { useSchedulerStatus, useWindowScheduler } from "./useScheduler";

export default function SchedulerNotice(): ReactNode {
  const status = useSchedulerStatus().data;
  const setScheduler = useWindowScheduler();
  // Only an operator can do anything about it. Others see it on the overview.
  if (!useCan("operator")) return null;
  if (!status || status.active_schedules === 0 || status.alive.length > 0 || status.this_window) return null;
  const { active_schedules: active, overdue_schedules: overdue } = status;
  return (
    <Notice
      banner
      tone="yellow"
      title="No scheduler is running."
      action={
        <Button size="xs" variant="default" onClick={() => setScheduler(true)}>
          Fire schedules from this window
        </Button>
      }
    >
      {overdue > 0
        ? `${formatCount(overdue, "schedule is", "schedules are")} overdue. Start `
        : `${formatCount(active, "schedule")} will not fire until you start `}
      <code>dpf serve</code>.
    </Notice>
  );
}

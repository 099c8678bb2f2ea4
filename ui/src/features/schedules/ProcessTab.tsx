import type { ReactNode } from "react";
import { Pane } from "@/components";
import { ScheduleList } from "./ScheduleList";

export default function ProcessTab({ process }: { process: string }): ReactNode {
  return (
    <Pane>
      <ScheduleList target={{ process }} />
    </Pane>
  );
}

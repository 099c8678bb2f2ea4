import { Badge } from "@mantine/core";
import type { ReactNode } from "react";
import type { RunSummary } from "@/api";

export function StartedBy({ run: { origin, started_by: user, parent_run: parent } }: { run: RunSummary }): ReactNode {
  return {
    window: `${user}, in the window`,
    command: `${user}, by command`,
    tsql: `${user}, from T-SQL`,
    schedule: "A schedule",
    process: `Run ${parent ?? "of another process"}`,
    sample: <Badge title="Made-up history">Sample</Badge>,
  }[origin];
}

import { Badge } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { ProcessSummary } from "@/api";
import { ENVIRONMENTS, useEnvironment } from "@/components";

/** Badges for what keeps a process from starting here. */
export function Barriers({ process }: { process: ProcessSummary }): ReactNode {
  const environment = useEnvironment();
  return (
    <>
      {process.locked && (
        <Badge color="yellow" flex="none" leftSection={<IconLock size={12} />}>
          {process.locked_by ? `Locked by ${process.locked_by}` : "Locked"}
        </Badge>
      )}
      {!process.environments.includes(environment) && (
        <Badge flex="none">Not in {ENVIRONMENTS[environment].label}</Badge>
      )}
    </>
  );
}

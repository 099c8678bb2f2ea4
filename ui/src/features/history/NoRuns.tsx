import { IconHistory } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { links } from "@/app/location";
import { EmptyState, LinkButton } from "@/components";

export function NoRuns(): ReactNode {
  const action = (
    <LinkButton variant="default" target={links.processes()}>
      Go to processes
    </LinkButton>
  );
  return (
    <EmptyState icon={IconHistory} title="No runs match" action={action}>
      Choose a longer period or fewer filters, or run a process.
    </EmptyState>
  );
}

import { IconSitemap } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { EmptyState, LinkButton, Loaded, Only, Page, Pane } from "@/components";
import { NeedsAttention } from "./NeedsAttention";
import { RunTimeline } from "./RunTimeline";
import { Totals } from "./Totals";

export default function OverviewPage(): ReactNode {
  const attention = useOperation("needs_attention", null, { every: 60_000 });
  const hasSchedules = (useOperation("scheduler_status", null).data?.active_schedules ?? 0) > 0;
  const create = (
    <Only needs="architect">
      <LinkButton target={{ to: "/processes", search: { new: "1" } }}>New process</LinkButton>
    </Only>
  );
  return (
    <Page title="Overview">
      <Loaded query={attention}>
        {(found) =>
          found.processes === 0 && !hasSchedules ? (
            <EmptyState icon={IconSitemap} title="Nothing to watch yet" action={create}>
              Build a process and run it. What failed, what is late and what comes next will show here.
            </EmptyState>
          ) : (
            <Pane>
              <Totals running={found.holding.filter(({ status }) => status === "running").length} />
              <NeedsAttention attention={found} />
              <RunTimeline />
            </Pane>
          )
        }
      </Loaded>
    </Page>
  );
}

import { Switch, Text } from "@mantine/core";
import { IconClockOff } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { LiveScheduler } from "@/api/bindings";
import { type Column, DataTable, EmptyState, Loaded, Only, Pane, Section, Time } from "@/components";
import { useSchedulerStatus, useWindowScheduler } from "./useScheduler";

const COLUMNS: Column<LiveScheduler>[] = [
  { id: "machine", header: "Computer", cell: ({ machine }) => machine },
  { id: "kind", header: "Program", cell: ({ is_window }) => (is_window ? "A window" : "dpf serve") },
  { id: "user", header: "User", cell: ({ user }) => user },
  { id: "since", header: "Since", cell: ({ started }) => <Time value={started} /> },
];

export default function SchedulerSettings(): ReactNode {
  const status = useSchedulerStatus();
  const setScheduler = useWindowScheduler();
  return (
    <Loaded query={status}>
      {({ alive, this_window }) => (
        <Pane narrow>
          <Only needs="operator">
            <Section title="This window">
              <Switch
                label="Be the scheduler while this window is open"
                checked={this_window}
                onChange={(event) => setScheduler(event.currentTarget.checked)}
              />
              <Text c="dimmed" mt="xs">
                Remembered for this catalog on this computer. Closing the window cancels the runs that it started, so
                use <code>dpf serve</code> on a server for work that must run unattended.
              </Text>
            </Section>
          </Only>
          <Section flush title="Running schedulers" description="However many there are, each due time fires once">
            <DataTable
              label="Running schedulers"
              columns={COLUMNS}
              rows={alive}
              rowKey={(_, index) => index}
              maxHeight={260}
              empty={
                <EmptyState icon={IconClockOff} title="No scheduler is running">
                  Start <code>dpf serve</code>, or turn on the switch above.
                </EmptyState>
              }
            />
          </Section>
        </Pane>
      )}
    </Loaded>
  );
}

import { Box, Button, Text } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { type Attention, useOperation } from "@/api";
import {
  type Column,
  DataTable,
  ErrorNotice,
  formatCount,
  Section,
  StatusBadge,
  Time,
  useCan,
  useNow,
} from "@/components";
import { useRunStarter } from "../processes/start/useRunStarter";
import { useSchedulerStatus } from "../schedules/useScheduler";
import { type Concern, concernsOf } from "./concerns";

export function NeedsAttention({ attention }: { attention: Attention }): ReactNode {
  const navigate = useNavigate();
  const canRun = useCan("operator");
  const starter = useRunStarter();
  const now = useNow(15_000);
  // It reads the recent runs of every process, which is too much for each change of the catalog.
  const unusual = useOperation("unusual_runs", null, { live: false, every: 15_000 });
  const due = useOperation("troubled_due_times", null, { every: 60_000 });
  const mail = useOperation("unsent_mail", null, { every: 60_000 });
  const scheduler = useSchedulerStatus();
  const queries = [unusual, due, mail, scheduler];
  const concerns = concernsOf(
    { attention, unusual: unusual.data ?? [], due: due.data ?? [], mail: mail.data, scheduler: scheduler.data },
    now,
  ).map((concern) => (concern.start && !canRun ? { ...concern, start: undefined, action: "Open run" } : concern));

  function act({ start, subject, target }: Concern): void {
    if (start === "resume") starter.open({ process: subject, mode: "resume" });
    else if (start === "run") starter.run(subject);
    else void navigate(target);
  }
  const columns: Column<Concern>[] = [
    {
      id: "what",
      header: "What",
      width: 130,
      cell: (row) => <StatusBadge plain status={row.status} label={row.label} />,
    },
    {
      id: "subject",
      header: "Where",
      width: 190,
      cell: ({ subject }) => (
        <Text span inherit fw={500} title={subject}>
          {subject}
        </Text>
      ),
    },
    { id: "detail", header: "Why", cell: ({ detail }) => <span title={detail}>{detail}</span> },
    { id: "when", header: "When", width: 150, cell: ({ when }) => <Time value={when} relative /> },
    {
      id: "action",
      header: "Action",
      width: 140,
      cell: (row) => (
        <Button
          size="xs"
          variant="default"
          fullWidth
          aria-label={`${row.action}: ${row.subject}`}
          onClick={() => act(row)}
        >
          {row.action}
        </Button>
      ),
    },
  ];
  return (
    <Section title="Needs attention" description={concerns.length > 0 && formatCount(concerns.length, "item")} flush>
      <ErrorNotice banner error={queries.find(({ error }) => error)?.error} />
      {concerns.length > 0 ? (
        <DataTable
          label="Needs attention"
          columns={columns}
          rows={concerns}
          rowKey={({ id }) => id}
          onOpen={({ target }) => void navigate(target)}
          maxHeight={266}
          empty={null}
        />
      ) : (
        <Box px="md" py="sm" mih={44}>
          {queries.every(({ isSuccess }) => isSuccess) && (
            <StatusBadge plain status="success" label="All clear: nothing is failed, late, stuck or unsent." />
          )}
        </Box>
      )}
      {starter.dialog}
    </Section>
  );
}

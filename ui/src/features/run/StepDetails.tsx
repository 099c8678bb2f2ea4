import { Button, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { type ReactNode, useMemo, useState } from "react";
import type { NamedValue, Process, Run, StepView } from "@/api";
import { links } from "@/app/location";
import {
  CodeBlock,
  DataTable,
  Facts,
  formatCount,
  formatNumber,
  SearchInput,
  Section,
  StatusBadge,
  StatusIcon,
  TextLink,
  Time,
} from "@/components";
import { isInDoubt } from "../processes/start/resume";
import { kindOf } from "../processes/steps/words";
import { ErrorCode, ErrorText, InDoubt, StepSql } from "./RunProblem";
import classes from "./run.module.css";
import { SKIP_REASONS, StepDuration } from "./StepTimeline";

/** Up to this many lines are one block of text that can be selected and copied. */
const PLAIN_LINES = 200;

interface StepDetailsProps {
  run: Run;
  step: StepView;
  ran: Process | undefined;
  onRunFrom: () => void;
}

export function StepDetails({ run, step, ran, onRunFrom }: StepDetailsProps): ReactNode {
  const { detail, error } = step;
  const [showsSql, { toggle }] = useDisclosure();
  const isOver = run.status !== "running";
  // The run's own problem is already at the top of the page.
  const isExplained = step.name === run.error_step;
  const actions = (
    <>
      {ran?.step.some((one) => one.name === step.name && "sql" in one) && (
        <Button size="xs" variant="default" onClick={toggle}>
          {showsSql ? "Hide SQL" : "Show SQL"}
        </Button>
      )}
      {isOver && step.kind && (
        <Button size="xs" variant="default" onClick={onRunFrom}>
          Run from this step
        </Button>
      )}
    </>
  );
  const kind = [kindOf(step.kind)?.label ?? step.kind, !step.critical && "not critical"].filter(Boolean).join(" · ");
  return (
    <Section title={`Step ${step.name}`} description={kind} actions={actions}>
      <StepFacts step={step} showsErrorCode={!isExplained} />
      {step.skipped_because && <Text>{SKIP_REASONS[step.skipped_because].long}</Text>}
      {step.comment && <div className={classes.text}>{step.comment}</div>}
      {error && !isExplained && <ErrorText error={error} />}
      {isOver && !isExplained && isInDoubt(step) && <InDoubt />}
      {showsSql && <StepSql step={step} ran={ran} />}
      {step.attempts.length > 1 && <Attempts step={step} />}
      {detail.inputs.length + detail.outputs.length > 0 && (
        <SimpleGrid cols={2}>
          <Values label="Inputs" values={detail.inputs} />
          <Values label="Outputs" values={detail.outputs} />
        </SimpleGrid>
      )}
      {step.messages.length > 0 && <Messages messages={step.messages} />}
    </Section>
  );
}

export function StepFacts({ step, showsErrorCode = false }: { step: StepView; showsErrorCode?: boolean }): ReactNode {
  const { rows, detail, error } = step;
  const count = (value: number | null): string | undefined => (value === null ? undefined : formatNumber(value));
  return (
    <Facts
      items={{
        Result: <StatusBadge plain status={step.status} />,
        Started: step.started ? <Time value={step.started} format="clockSecond" /> : undefined,
        Took: step.started ? <StepDuration step={step} /> : undefined,
        Read: count(rows.read),
        Inserted: count(rows.inserted),
        Updated: count(rows.updated),
        Deleted: count(rows.deleted),
        Rejected: count(rows.rejected),
        "Return code": detail.return_code ?? undefined,
        "Nested run": step.child_run ? (
          <TextLink target={links.run(step.child_run)}>Run {step.child_run}</TextLink>
        ) : undefined,
        Error: error?.code && showsErrorCode ? <ErrorCode error={error} /> : undefined,
      }}
    />
  );
}

function Part({ label, extra, children }: { label: string; extra?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Stack gap={4} miw={0}>
      <Group justify="space-between" align="end">
        <Text size="xs" c="dimmed">
          {label}
        </Text>
        {extra}
      </Group>
      {children}
    </Stack>
  );
}

function Attempts({ step }: { step: StepView }): ReactNode {
  return (
    <Part label={formatCount(step.attempts.length, "attempt")}>
      {step.attempts.map(({ status, started, error }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: an attempt is known by its number
        <Group key={index} gap="xs" wrap="nowrap">
          <StatusIcon status={status} />
          <Time value={started} format="clockSecond" />
          <Text c="dimmed" truncate title={error?.message}>
            {error?.message}
          </Text>
        </Group>
      ))}
    </Part>
  );
}

export function Values({ label, values }: { label: string; values: NamedValue[] }): ReactNode {
  const text = values.map(({ name, value }) => `${name} = ${value ?? "NULL"}`).join("\n");
  return (
    values.length > 0 && (
      <Part label={label}>
        <CodeBlock label={label} text={text} maxHeight={200} />
      </Part>
    )
  );
}

export function Messages({ messages }: { messages: string[] }): ReactNode {
  const [search, setSearch] = useState("");
  const lines = useMemo(
    () => messages.flatMap((message) => message.split("\n")).map((text, index) => ({ number: index + 1, text })),
    [messages],
  );
  const label = formatCount(messages.length, "message");
  if (lines.length <= PLAIN_LINES) {
    return (
      <Part label={label}>
        <CodeBlock label="Messages" text={messages.join("\n")} maxHeight={280} />
      </Part>
    );
  }
  return (
    <Part label={label} extra={<SearchInput label="Search messages" width={200} onSearch={setSearch} />}>
      <div className={classes.frame}>
        <DataTable
          label="Messages"
          columns={[
            { id: "number", header: "Line", width: 76, align: "right", cell: ({ number }) => formatNumber(number) },
            {
              id: "text",
              header: "Message",
              cell: ({ text }) => (
                <span className={classes.message} title={text}>
                  {text}
                </span>
              ),
            },
          ]}
          rows={lines.filter(({ text }) => text.toLowerCase().includes(search.toLowerCase()))}
          rowKey={({ number }) => number}
          rowHeight={24}
          maxHeight={280}
          empty={
            <Text c="dimmed" p="sm">
              No message matches.
            </Text>
          }
        />
      </div>
    </Part>
  );
}

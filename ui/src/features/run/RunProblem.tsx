import { Badge, Group, Title } from "@mantine/core";
import type { ReactNode } from "react";
import type { ErrorView, Process, Run, StepView } from "@/api";
import { links } from "@/app/location";
import { LinkButton, Notice, SqlEditor, STATUSES, StatusIcon, TextLink } from "@/components";
import { toneStyle } from "@/theme/colors";
import { useDialect } from "../processes/forms/useCompletion";
import { isInDoubt } from "../processes/start/resume";
import classes from "./run.module.css";

const LINE_HEIGHT = 20;
const MOST_LINES = 9;

/** What went wrong, before anything else. `ran` is the process as it was in this run. */
export function RunProblem({ run, ran }: { run: Run; ran: Process | undefined }): ReactNode {
  const step = run.steps.find(({ name }) => name === run.error_step);
  const message = step?.error?.message ?? run.error_message;
  if (message === null) return null;
  const { label, tone } = STATUSES[run.status];
  const title = run.error_step === null ? label : `${label} at ${run.error_step}`;
  const error = step?.error ?? { message, code: null, line: null, business_error: null, advice: null };
  return (
    <section aria-label="Problem" className={classes.problem} style={toneStyle(tone)}>
      <Group gap="xs" wrap="nowrap">
        <StatusIcon status={run.status} size={18} />
        <Title order={2}>{title}</Title>
        <ErrorCode error={error} />
        <Group gap="xs" ml="auto" flex="none">
          {step?.child_run != null && (
            <LinkButton size="xs" variant="default" target={links.run(step.child_run)}>
              Open run {step.child_run}
            </LinkButton>
          )}
          {step?.kind && (
            <LinkButton size="xs" variant="default" target={links.step(run.process, step.name)}>
              Edit step
            </LinkButton>
          )}
        </Group>
      </Group>
      <ErrorText error={error} />
      {step && run.status !== "running" && isInDoubt(step) && <InDoubt />}
      {step && error.line !== null && <StepSql step={step} ran={ran} />}
    </section>
  );
}

export function InDoubt(): ReactNode {
  return (
    <Notice tone="yellow" title="Its work may have been kept.">
      The step was cut off before its result was known. Look at the data before you resume.
    </Notice>
  );
}

export function ErrorCode({ error: { code, business_error: number } }: { error: ErrorView }): ReactNode {
  if (number !== null) return <TextLink target={links.businessErrors(number)}>Business error {number}</TextLink>;
  return code !== null && <Badge flex="none">Code {code}</Badge>;
}

export function ErrorText({ error }: { error: ErrorView }): ReactNode {
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <div className={classes.text} tabIndex={0}>
        {error.message}
      </div>
      {error.advice && <Notice title="What to do:">{error.advice}</Notice>}
    </>
  );
}

/** The step's SQL as it was in the run, with the failing line marked. */
export function StepSql({ step, ran }: { step: StepView; ran: Process | undefined }): ReactNode {
  const defined = ran?.step.find(({ name }) => name === step.name);
  const dialect = useDialect(defined?.connection ?? ran?.connection ?? null);
  if (!defined || !("sql" in defined)) return null;
  const sql = defined.sql.trimEnd();
  const line = step.error?.line;
  const lines = Math.min(MOST_LINES, sql.split("\n").length + (line ? 1 : 0));
  return (
    <SqlEditor
      label="SQL as it ran"
      height={(lines + 1) * LINE_HEIGHT + 6}
      dialect={dialect}
      value={sql}
      lineError={line ? { line, message: `Failed at line ${line}` } : null}
    />
  );
}

import { type ReactNode, useRef } from "react";
import { type Run, type StepView, useOperation } from "@/api";
import { links, usePathParam, useSearchParam } from "@/app/location";
import { extensions } from "@/app/registry";
import {
  Boundary,
  Duration,
  EmptyState,
  Facts,
  Loaded,
  Only,
  Page,
  Pane,
  Section,
  StatusBadge,
  TextLink,
  Time,
} from "@/components";
import { useRunStarter } from "../processes/start/useRunStarter";
import { DataErrors } from "./DataErrors";
import { RunActions, RunNotices } from "./RunActions";
import { RunProblem } from "./RunProblem";
import { StartedBy } from "./StartedBy";
import { StepDetails } from "./StepDetails";
import { StepTimeline } from "./StepTimeline";

export default function RunPage(): ReactNode {
  const text = usePathParam("run");
  const number = /^\d{1,9}$/.test(text) ? Number(text) : undefined;
  const run = useOperation("get_run", number);
  if (number === undefined) return <EmptyState title="Not found">There is no run {text}.</EmptyState>;
  return <Loaded query={run}>{(found) => <RunView run={found} />}</Loaded>;
}

/** The chosen step; until there is one, the step that matters most now. */
function shownPosition({ steps, error_step }: Run, chosen: string | undefined): number {
  const tests: ((step: StepView) => boolean)[] = [
    ({ name }) => name === chosen,
    ({ name }) => name === error_step,
    ({ status }) => status === "running",
    ({ started }) => started !== null,
  ];
  return tests.map((test) => steps.findIndex(test)).find((position) => position >= 0) ?? 0;
}

function RunView({ run }: { run: Run }): ReactNode {
  const starter = useRunStarter();
  const [chosen, choose] = useSearchParam("step");
  const details = useRef<HTMLDivElement>(null);
  const position = shownPosition(run, chosen);
  const step = run.steps[position];
  const ran = useOperation("get_process_version", { process: run.process, version: run.version }, { live: false }).data;
  const runLink = (number: number | null): ReactNode =>
    number === null ? undefined : <TextLink target={links.run(number)}>Run {number}</TextLink>;
  const parameters = Object.entries(run.parameters).map(([name, value]) => [name, String(value) || "(empty)"]);

  function select({ name }: StepView): void {
    choose(name);
    details.current?.scrollIntoView({ block: "nearest" });
  }
  const runFrom = (from: string): void => starter.open({ process: run.process, mode: "from", from, like: run.run });

  return (
    <Page
      title={`Run ${run.run}`}
      parent={{ label: run.process, target: links.process(run.process, "runs") }}
      meta={<StatusBadge status={run.status} />}
      actions={
        <Only needs="operator">
          <RunActions run={run} starter={starter} />
        </Only>
      }
    >
      <RunNotices run={run} />
      <Pane>
        <RunProblem run={run} ran={ran} />
        <Facts
          items={{
            Started: <Time value={run.started} format="second" />,
            Duration: <Duration start={run.started} end={run.ended} />,
            "Started by": run.parent_run === null ? <StartedBy run={run} /> : undefined,
            "Part of": runLink(run.parent_run),
            Resumes: runLink(run.resumed_run),
            Machine: run.machine || undefined,
            "Process version": run.version,
            "Cancelled by": run.cancelled_by ?? undefined,
          }}
        />
        <StepTimeline run={run} selected={position} onSelect={select} />
        {step && (
          <div ref={details}>
            <StepDetails key={position} run={run} step={step} ran={ran} onRunFrom={() => runFrom(step.name)} />
          </div>
        )}
        <DataErrors run={run} />
        {parameters.length > 0 && (
          <Section title="Parameters">
            <Facts items={Object.fromEntries(parameters)} />
          </Section>
        )}
        {extensions("runSections").map(({ id, component: Extension }) => (
          <Boundary key={id}>
            <Extension run={run.run} />
          </Boundary>
        ))}
      </Pane>
      {starter.dialog}
    </Page>
  );
}

import { Button, Group, Modal, Radio, Select, Stack } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { type ReactNode, useMemo, useState } from "react";
import { type ApiError, type Process, type Run, type StartRun, useOperation } from "@/api";
import { toApiError } from "@/api/errors";
import { ErrorNotice, formatCount, Loaded, Notice, useShortcut } from "@/components";
import { processIn, processNamed } from "../definition";
import { downstream, place } from "../steps/order";
import { type Override, RunParameters } from "./RunParameters";
import { type Doubt, findDoubt, isResumable, type Way } from "./resume";

type Mode = "all" | "resume" | "from";

export interface RunPreset {
  process: string;
  mode?: Mode;
  from?: string;
  /** An earlier run's parameters, to use again. */
  parameters?: Run["parameters"];
}

interface RunDialogProps {
  preset: RunPreset;
  starting: boolean;
  onStart: (request: StartRun) => Promise<void>;
  onClose: () => void;
}

export function RunDialog(props: RunDialogProps): ReactNode {
  const { process } = props.preset;
  const stored = useOperation("get_definition", processNamed(process));
  const latest = useOperation("list_runs", { process, before: null, limit: 1 });
  const last = latest.data?.find(isResumable);
  const unfinished = useOperation("get_run", last?.run);
  // The form waits for all three, so that its choices do not move under the pointer.
  const data = latest.data && (!last || unfinished.data) ? stored.data : undefined;
  const error = stored.error ?? latest.error ?? unfinished.error;
  if (!data && !error) return null;
  return (
    <Modal opened title={`Run ${process}`} size={500} onClose={props.onClose}>
      <Loaded query={{ data, error, refetch: stored.refetch }}>
        {(found) => <RunForm {...props} process={processIn(found)} unfinished={unfinished.data} />}
      </Loaded>
    </Modal>
  );
}

type RunFormProps = RunDialogProps & { process: Process; unfinished: Run | undefined };

function RunForm({ preset, starting, onStart, onClose, process, unfinished }: RunFormProps): ReactNode {
  const [mode, setMode] = useState(preset.mode ?? "all");
  const [from, setFrom] = useState(preset.from ?? null);
  const [decided, decide] = useState<string | null>(null);
  const [error, setError] = useState<ApiError>();
  const [overrides, setOverrides] = useState<Override[]>(() =>
    Object.entries(preset.parameters ?? {})
      .filter(([name, value]) => value !== process.parameters[name])
      .map(([name, value]) => ({ name, text: String(value), isDeclared: name in process.parameters })),
  );
  const steps = useMemo(() => place(process.step), [process]);
  const doubt = useMemo(() => unfinished && findDoubt(steps, unfinished), [steps, unfinished]);
  const position = steps.findIndex(({ name }) => name === from);
  const isReady = { all: true, resume: unfinished && (!doubt || decided !== null), from: position >= 0 }[mode];

  function submit(): void {
    if (!isReady) return;
    setError(undefined);
    const set = Object.fromEntries(overrides.filter(({ name }) => name !== "").map(({ name, text }) => [name, text]));
    const request = {
      process: process.name,
      resume: mode === "resume",
      from: { all: null, resume: decided, from }[mode],
      set,
    };
    onStart(request).catch((thrown: unknown) => setError(toApiError(thrown)));
  }
  useShortcut("mod+Enter", submit);

  const following = position < 0 ? 0 : downstream(steps, position).size - 1;
  return (
    <form
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <Stack gap="md">
        <Radio.Group aria-label="What to run" value={mode} onChange={(chosen) => setMode(chosen as Mode)}>
          <Stack gap="sm">
            <Radio value="all" label="All steps" data-autofocus={mode === "all" || undefined} />
            {unfinished && (
              <Radio
                value="resume"
                label={`Resume run ${unfinished.run}`}
                description="Skips the steps that it finished, and keeps its parameters"
                data-autofocus={mode === "resume" || undefined}
              />
            )}
            <Radio value="from" label="From a step" data-autofocus={mode === "from" || undefined} />
          </Stack>
        </Radio.Group>
        {mode === "from" && (
          <Select
            label="First step"
            placeholder="Pick a step"
            description={position >= 0 && `Runs it and the ${formatCount(following, "step")} after it; skips the rest`}
            searchable
            limit={100}
            data={steps.map(({ name }) => name)}
            value={position < 0 ? null : from}
            onChange={setFrom}
          />
        )}
        {mode === "resume" && doubt && <DoubtChoice doubt={doubt} value={decided} onChange={decide} />}
        {mode !== "resume" && doubt && (
          <Notice tone="yellow">
            Run {unfinished?.run} was cut off in {listed(doubt.steps)}, and that work may have been kept. Look at the
            data before you run it again.
          </Notice>
        )}
        <RunParameters
          process={process}
          inherited={mode === "resume" ? unfinished?.parameters : undefined}
          overrides={overrides}
          onChange={setOverrides}
          problems={error?.problems ?? []}
        />
        {error?.problems.length === 0 && <ErrorNotice error={error} />}
        <Group gap="xs" justify="flex-end">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" leftSection={<IconPlayerPlay size={14} />} disabled={!isReady} loading={starting}>
            {mode === "resume" ? "Resume" : "Run"}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

const LISTED_NAMES = 5;

function listed(names: string[]): string {
  const more = names.length - LISTED_NAMES;
  return names.slice(0, LISTED_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

interface DoubtChoiceProps {
  doubt: Doubt;
  value: string | null;
  onChange: (from: string) => void;
}

function DoubtChoice({ doubt, value, onChange }: DoubtChoiceProps): ReactNode {
  const choice = (label: string, way: Way | undefined, otherwise: string): ReactNode => {
    const repeats = way?.repeats.length ? `, and repeats ${listed(way.repeats)}` : "";
    const description = way ? `Goes on from ${way.from}${repeats}` : otherwise;
    return <Radio value={way?.from ?? ""} disabled={!way} label={label} description={description} />;
  };
  return (
    <>
      <Notice tone="yellow">
        The run was cut off in {listed(doubt.steps)}, and nobody knows whether that work was kept. Look at the data,
        then choose.
      </Notice>
      <Radio.Group aria-label="Was the work kept?" value={value} onChange={onChange}>
        <Stack gap="sm">
          {choice("It was not kept: do it again", doubt.again, "No one step leads to all of them: run from each")}
          {choice("It was kept: carry on after it", doubt.onward, "No step follows: run any others from their step")}
        </Stack>
      </Radio.Group>
    </>
  );
}

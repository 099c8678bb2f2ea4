import { Button, Group, Modal, Radio, Select, Stack } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { type ReactNode, useMemo, useState } from "react";
import { type ApiError, type Process, type Run, type StartRun, useOperation } from "@/api";
import { toApiError } from "@/api/errors";
import { ErrorNotice, formatCount, Loading, Notice, useShortcut } from "@/components";
import { processIn, processNamed } from "../definition";
import { downstream, place } from "../steps/order";
import { RunParameters, toOverrides } from "./RunParameters";
import { type Doubt, findDoubt, isResumable, type Way } from "./resume";

type Mode = "all" | "resume" | "from";

export interface RunPreset {
  process: string;
  mode?: Mode;
  from?: string;
  /** An earlier run, whose parameters are offered again. */
  like?: number;
}

interface Controls {
  starting: boolean;
  onStart: (request: StartRun) => Promise<void>;
  onClose: () => void;
}

/** Open while there is a preset. */
export function RunDialog({ preset, ...controls }: Controls & { preset: RunPreset | undefined }): ReactNode {
  const stored = useOperation("get_definition", preset && processNamed(preset.process));
  const latest = useOperation("list_runs", preset && { process: preset.process, before: null, limit: 1 });
  const last = latest.data?.find(isResumable)?.run;
  const unfinished = useOperation("get_run", last);
  const inherited = useOperation("get_run_overrides", last, { live: false });
  const repeated = useOperation("get_run_overrides", preset?.like, { live: false });
  const asked = [stored, latest, unfinished, inherited, repeated];
  const error = asked.find((query) => query.error)?.error;
  // The form waits for every answer, so that its choices do not move under the pointer.
  const isLoading = asked.some((query) => query.isLoading);
  return (
    <Modal
      opened={preset !== undefined}
      title={`Run ${preset?.process}`}
      size={500}
      transitionProps={{ duration: 0 }}
      onClose={controls.onClose}
    >
      <ErrorNotice error={error} />
      {isLoading && <Loading height={150} />}
      {preset && stored.data && !isLoading && (
        <RunForm
          {...controls}
          preset={preset}
          process={processIn(stored.data)}
          unfinished={unfinished.data}
          inherited={inherited.data ?? {}}
          repeated={repeated.data ?? {}}
        />
      )}
    </Modal>
  );
}

interface RunFormProps extends Controls {
  preset: RunPreset;
  process: Process;
  /** The last run, if it can be resumed, and the values that were set for it. */
  unfinished: Run | undefined;
  inherited: StartRun["set"];
  /** The values that were set for the run in `preset.like`. */
  repeated: StartRun["set"];
}

function RunForm(props: RunFormProps): ReactNode {
  const { preset, starting, onStart, onClose, process, unfinished } = props;
  const [mode, setMode] = useState(preset.mode ?? "all");
  const [from, setFrom] = useState(preset.from ?? null);
  const [decided, decide] = useState<string | null>(null);
  const [error, setError] = useState<ApiError>();
  const [overrides, setOverrides] = useState(() => toOverrides(props.repeated, process));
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
      ref={focusChoice}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <Stack gap="md">
        <Radio.Group aria-label="What to run" value={mode} onChange={(chosen) => setMode(chosen as Mode)}>
          <Stack gap="sm">
            <Radio value="all" label="All steps" />
            {unfinished && (
              <Radio
                value="resume"
                label={`Resume run ${unfinished.run}`}
                description="Skips the steps that it finished, and keeps the values that were set for it"
              />
            )}
            <Radio value="from" label="From a step" />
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
          inherited={mode === "resume" ? toOverrides(props.inherited, process) : []}
          overrides={overrides}
          onChange={setOverrides}
          problems={error?.problems ?? []}
        />
        {error && !error.problems.some(({ path }) => path.startsWith("set.")) && <ErrorNotice error={error} />}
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

/** The form may arrive after the dialog has placed the focus. From here, Enter starts the run. */
function focusChoice(form: HTMLFormElement | null): void {
  const chosen = form?.querySelector<HTMLInputElement>("input:checked");
  chosen?.setAttribute("data-autofocus", "");
  setTimeout(() => chosen?.focus());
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

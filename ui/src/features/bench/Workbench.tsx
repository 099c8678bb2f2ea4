import { Button, Menu } from "@mantine/core";
import { IconChevronDown, IconPlayerPlay, IconPlayerStop } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type ApiError, call, type Process, type Step } from "@/api";
import { ErrorNotice, PageTabs, Split, Toolbar, useConfirmInProduction, useDraft, useShortcut } from "@/components";
import { isSame } from "@/components/form/paths";
import { processIn, processNamed, saveProcess } from "../processes/definition";
import { type Inputs, NO_INPUTS, type SavedCase } from "./cases";
import { InputsForm, WatchInput } from "./InputsForm";
import { ResultPanel } from "./result/ResultPanel";
import { SaveCaseDialog } from "./SaveCaseDialog";
import { StepEditor } from "./StepEditor";
import { useTrial } from "./useTrial";

interface WorkbenchProps {
  process: Process;
  step: Step;
  opened: SavedCase | undefined;
  pickers: ReactNode;
}

/** Set-up SQL and the like, kept while the window is open so that a look at another step loses nothing. */
const remembered = new Map<string, Inputs>();

/** Puts the step into the latest version of its process, unless someone else has changed that same step. */
async function saveStep(name: string, step: Step, base: Step): Promise<void> {
  const latest = await call("get_definition", processNamed(name));
  const process = processIn(latest);
  const index = process.step.findIndex((one) => isSame(one, base));
  if (index < 0) {
    const message =
      "Someone else has changed this step since you opened it. Copy your edit, then discard it to see theirs.";
    throw { kind: "conflict", message, problems: [] } satisfies ApiError;
  }
  await saveProcess({ ...process, step: process.step.with(index, step) }, { name, version: latest.version });
}

export function Workbench({ process, step, opened, pickers }: WorkbenchProps): ReactNode {
  const draft = useDraft({
    saved: step,
    survives: ["case"],
    onSave: (value, base) => saveStep(process.name, value, base),
  });
  const place = [process.name, step.name, opened?.value.name, opened?.version].join("\n");
  const [, showInputs] = useState<Inputs>();
  const inputs = remembered.get(place) ?? opened?.value ?? NO_INPUTS;
  const setInputs = (changed: Partial<Inputs>): void =>
    showInputs(remembered.set(place, { ...inputs, ...changed }).get(place));
  const [tab, setTab] = useState("step");
  const [isSavingCase, setSavingCase] = useState(false);
  const trial = useTrial();
  const confirmInProduction = useConfirmInProduction();
  const connection = draft.value.connection ?? process.connection;

  function start(commit: boolean): void {
    const set = Object.fromEntries(Object.entries(inputs.parameters).map(([name, value]) => [name, String(value)]));
    const { setup, watch, query } = inputs;
    void trial.start(
      { process: process.name, step: draft.value, set, setup, watch, query, commit },
      opened?.value ?? null,
    );
  }
  async function startAndKeep(): Promise<void> {
    const message = `What ${step.name} changes stays in the database. No run is logged, and no mail is sent.`;
    if (await confirmInProduction({ title: "Keep this step's changes?", message, action: "Try and keep" })) start(true);
  }
  useShortcut("mod+Enter", () => isSavingCase || start(false));

  const errorAt = (path: string): string | undefined => trial.error?.problems.find((one) => one.path === path)?.message;
  const { last } = trial;
  // Once the text is edited, the line may be another one.
  const failure = last && isSame(last.trial.step, draft.value) ? last.tried.error : null;
  const canSaveCase = last?.tried.rolled_back && last.tried.status !== "cancelled" && !last.tried.inspection_error;
  const extras = [inputs.setup, inputs.query].filter(Boolean).length + Object.keys(inputs.parameters).length;
  const actions = (
    <>
      {draft.dirty && (
        <>
          <Button variant="subtle" color="gray" onClick={draft.confirmLeave}>
            Discard
          </Button>
          <Button variant="default" title="Ctrl+S" loading={draft.saving} onClick={draft.save}>
            Save step
          </Button>
        </>
      )}
      <Button variant="default" disabled={!canSaveCase} onClick={() => setSavingCase(true)}>
        {opened ? "Update test case" : "Save as test case"}
      </Button>
      {trial.since === null ? (
        <Button.Group>
          <Button title="Ctrl+Enter" leftSection={<IconPlayerPlay size={14} />} onClick={() => start(false)}>
            Try
          </Button>
          <Menu position="bottom-end">
            <Menu.Target>
              <Button px={6} ml={1} aria-label="Other ways to try">
                <IconChevronDown size={14} />
              </Button>
            </Menu.Target>
            <Menu.Dropdown>
              <Menu.Item onClick={startAndKeep}>Try and keep the changes</Menu.Item>
            </Menu.Dropdown>
          </Menu>
        </Button.Group>
      ) : (
        <Button color="red" leftSection={<IconPlayerStop size={14} />} onClick={trial.cancel}>
          Cancel
        </Button>
      )}
    </>
  );
  const editor = (
    <StepEditor
      step={draft.value}
      onChange={(changed) => draft.update(() => changed)}
      errorAt={(path) => errorAt(`step.${path}`)}
      connection={connection}
      process={process.name}
      lineError={failure?.line ? { line: failure.line, message: failure.message } : null}
    />
  );
  const form = (
    <InputsForm process={process} connection={connection} inputs={inputs} onChange={setInputs} errorAt={errorAt} />
  );
  const tabs = [
    { id: "step", label: "Step", content: editor },
    { id: "inputs", label: "Parameters and set-up", count: extras || undefined, content: form },
  ];
  return (
    <>
      <Toolbar actions={actions}>{pickers}</Toolbar>
      <ErrorNotice banner error={draft.error} />
      <Split
        size="46%"
        first={<PageTabs tabs={tabs} value={tab} onChange={setTab} />}
        second={
          <>
            <WatchInput step={draft.value} connection={connection} inputs={inputs} onChange={setInputs} />
            <ResultPanel trial={trial} caseName={opened?.value.name} />
          </>
        }
      />
      {isSavingCase && last && (
        <SaveCaseDialog
          {...last}
          opened={opened}
          saveStep={draft.dirty ? draft.save : undefined}
          onClose={() => setSavingCase(false)}
        />
      )}
    </>
  );
}

import { Button, Menu } from "@mantine/core";
import { IconChevronDown, IconPlayerPlay, IconPlayerStop } from "@tabler/icons-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { call, type Step, type Stored } from "@/api";
import {
  ErrorNotice,
  Only,
  PageTabs,
  Split,
  Toolbar,
  useCan,
  useConfirmInProduction,
  useDraft,
  useShortcut,
} from "@/components";
import { isSame } from "@/components/form/paths";
import { processIn, processNamed, saveProcess } from "../processes/definition";
import { type Inputs, NO_INPUTS, type SavedCase } from "./cases";
import { InputsForm, WatchInput } from "./InputsForm";
import { ResultPanel } from "./result/ResultPanel";
import { SaveCaseDialog } from "./SaveCaseDialog";
import { StepEditor } from "./StepEditor";
import { useTrial } from "./useTrial";

interface WorkbenchProps {
  stored: Stored;
  step: Step;
  opened: SavedCase | undefined;
  pickers: ReactNode;
}

interface EditedInputs {
  inputs: Inputs;
  /** The case as it was when the edit began, so that a colleague's later change is merged and not overwritten. */
  from: SavedCase | undefined;
}

/** Set-up SQL and the like, kept while the window is open so that a look at another step loses nothing. */
const remembered = new Map<string, EditedInputs>();

/** Puts the step into the latest version of its process, or, if someone changed that step, into the one it came from. */
async function saveStep(opened: Stored, step: Step, base: Step): Promise<void> {
  const { name } = processIn(opened);
  const positionIn = (stored: Stored): number => processIn(stored).step.findIndex((one) => isSame(one, base));
  const latest = await call("get_definition", processNamed(name));
  const into = positionIn(latest) < 0 ? opened : latest;
  const process = processIn(into);
  const steps = process.step.map((one, index) => (index === positionIn(into) ? step : one));
  await saveProcess({ ...process, step: steps }, { name, version: into.version });
}

export function Workbench({ stored, step, opened, pickers }: WorkbenchProps): ReactNode {
  const process = processIn(stored);
  const canSave = useCan("architect");
  const editedFrom = useRef(stored);
  const draft = useDraft({
    saved: step,
    survives: ["case"],
    onSave: (value, base) => saveStep(editedFrom.current, value, base),
  });
  useEffect(() => {
    if (!draft.dirty) editedFrom.current = stored;
  });
  const place = [process.name, step.name, opened?.value.name].join("\n");
  const [, showInputs] = useState<EditedInputs>();
  const from = remembered.get(place)?.from ?? opened;
  const inputs = remembered.get(place)?.inputs ?? opened?.value ?? NO_INPUTS;
  const setInputs = (changed: Partial<Inputs>): void =>
    showInputs(remembered.set(place, { inputs: { ...inputs, ...changed }, from }).get(place));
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
  // A case runs the saved step.
  const canSaveCase =
    (canSave || !draft.dirty) &&
    last?.tried.rolled_back &&
    last.tried.status !== "cancelled" &&
    !last.tried.inspection_error;
  const extras = [inputs.setup, inputs.query].filter(Boolean).length + Object.keys(inputs.parameters).length;
  const actions = (
    <>
      {draft.dirty && (
        <>
          <Button variant="subtle" color="gray" onClick={draft.confirmLeave}>
            Discard
          </Button>
          <Only needs="architect">
            <Button variant="default" title="Ctrl+S" loading={draft.saving} onClick={draft.save}>
              Save step
            </Button>
          </Only>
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
          opened={from}
          onSaved={() => opened && remembered.delete(place)}
          saveStep={draft.dirty ? draft.save : undefined}
          onClose={() => setSavingCase(false)}
        />
      )}
    </>
  );
}

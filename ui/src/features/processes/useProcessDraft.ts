// One draft for the Steps and Settings tabs.
import { useMemo, useRef } from "react";
import { type ApiError, call, type Process, type Stored } from "@/api";
import { toApiError } from "@/api/errors";
import { type Draft, useDraft } from "@/components";
import { isSame } from "@/components/form/paths";
import { processIn, processNamed, saveProcess } from "./definition";
import { fromRows, type ParameterRow, rowProblems, toRows } from "./parameters";
import { type PlacedStep, place, unplace } from "./steps/order";

export type EditedProcess = Omit<Process, "step" | "parameters"> & {
  step: PlacedStep[];
  parameters: ParameterRow[];
  version: number;
};

export interface ProcessDraft extends Draft<EditedProcess> {
  /** Saves even over someone else's change to the same settings. */
  overwrite: () => Promise<boolean>;
}

interface Events {
  onSaved: (name: string) => void;
  /** With the path of the first field that is wrong. */
  onProblem: (path: string) => void;
}

function toEdited(stored: Stored): EditedProcess {
  const process = processIn(stored);
  return { ...process, step: place(process.step), parameters: toRows(process.parameters), version: stored.version };
}

/** Lays the changed settings over the latest version, so that only a change to the same setting is a conflict. */
async function saveChanges(value: EditedProcess, base: EditedProcess, overwrites: boolean): Promise<Stored> {
  const problems = rowProblems(value.parameters);
  if (problems.length > 0) throw { kind: "invalid", message: "A parameter is wrong", problems } satisfies ApiError;

  const latest = toEdited(await call("get_definition", processNamed(base.name)));
  const keys = (Object.keys(value) as (keyof EditedProcess)[]).filter((key) => key !== "version");
  const changed = keys.filter((key) => !isSame(value[key], base[key]));
  const clashes = changed.some((key) => !isSame(latest[key], base[key]) && !isSame(latest[key], value[key]));
  const { version, ...merged } = { ...latest, ...Object.fromEntries(changed.map((key) => [key, value[key]])) };
  return saveProcess(
    { ...merged, step: unplace(merged.step), parameters: fromRows(merged.parameters) },
    // Given the stale version, the engine refuses and describes the difference.
    { name: latest.name, version: clashes && !overwrites ? base.version : version },
  );
}

export function useProcessDraft(stored: Stored, { onSaved, onProblem }: Events): ProcessDraft {
  const overwrites = useRef(false);
  const draft = useDraft({
    saved: useMemo(() => toEdited(stored), [stored]),
    survives: ["tab", "step"],
    onSave: (value, base) =>
      saveChanges(value, base, overwrites.current).catch((thrown: unknown) => {
        const [first] = toApiError(thrown).problems;
        if (first) onProblem(first.path);
        throw thrown;
      }),
    onSaved: (result) => onSaved(processIn(result).name),
  });

  async function overwrite(): Promise<boolean> {
    overwrites.current = true;
    const saved = await draft.save();
    overwrites.current = false;
    return saved;
  }
  return { ...draft, overwrite };
}

/** The position of the step that a problem's path is in. */
export function stepOfPath(path: string): number | undefined {
  const position = /^step\.(\d+)/.exec(path)?.[1];
  return position === undefined ? undefined : Number(position);
}

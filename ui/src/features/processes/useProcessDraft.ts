// One draft for the Steps and Settings tabs.
import { useMemo } from "react";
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

export type ProcessDraft = Draft<EditedProcess>;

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
async function saveChanges(value: EditedProcess, base: EditedProcess): Promise<Stored> {
  const problems = rowProblems(value.parameters);
  if (problems.length > 0) throw { kind: "invalid", message: "A parameter is wrong", problems } satisfies ApiError;

  // If it has been renamed or deleted, the save is what finds out which.
  const latest = await call("get_definition", processNamed(base.name)).then(toEdited, () => base);
  const keys = (Object.keys(value) as (keyof EditedProcess)[]).filter((key) => key !== "version");
  const changed = keys.filter((key) => !isSame(value[key], base[key]));
  const clashes = changed.some((key) => !isSame(latest[key], base[key]) && !isSame(latest[key], value[key]));
  const { version, ...merged } = { ...latest, ...Object.fromEntries(changed.map((key) => [key, value[key]])) };
  return saveProcess(
    { ...merged, step: unplace(merged.step), parameters: fromRows(merged.parameters) },
    // Given the stale version, the engine refuses, and the two changes are shown and merged.
    { name: latest.name, version: clashes ? base.version : version },
  );
}

export function useProcessDraft(stored: Stored, { onSaved, onProblem }: Events): ProcessDraft {
  return useDraft({
    needs: "architect",
    saved: useMemo(() => toEdited(stored), [stored]),
    survives: ["tab", "step"],
    onSave: (value, base) =>
      saveChanges(value, base).catch((thrown: unknown) => {
        const [first] = toApiError(thrown).problems;
        if (first) onProblem(first.path);
        throw thrown;
      }),
    onSaved: (result) => onSaved(processIn(result).name),
  });
}

/** The position of the step that a problem's path is in. */
export function stepOfPath(path: string): number | undefined {
  const position = /^step\.(\d+)/.exec(path)?.[1];
  return position === undefined ? undefined : Number(position);
}

import { useLayoutEffect, useRef, useState } from "react";
import type { AccessRole, ApiError } from "@/api/bindings";
import { refresh } from "@/api/cache";
import { toApiError } from "@/api/errors";
import { useCan } from "../access";
import { bindFields, type Fields, type Known } from "./fields";
import { type At, getAt, isSame, isWithin, setAt } from "./paths";
import { confirmDiscard, useUnsavedGuard } from "./useUnsavedGuard";

interface DraftOptions<Value, Result> {
  /** The stored value. The draft follows it until the user changes something. */
  saved: Value;
  /** `base` is the stored value that the edit began from: send its version, so that a stale save is refused. */
  onSave: (value: Value, base: Value) => Promise<Result>;
  /** Runs once the screen is refreshed and the draft is clean, so it may navigate. */
  onSaved?: (result: Result, value: Value) => void;
  /** Where the engine's problem paths start within `Value`, if `Value` wraps what is sent. */
  problemsUnder?: string;
  /** Search parameters that may change without leaving the draft, such as the selected step. */
  survives?: readonly string[];
  /** Without this role the draft takes no changes and is never saved. */
  needs?: AccessRole;
}

export interface Draft<Value> extends Fields<Value> {
  value: Value;
  /** The role that it needs, if this person lacks it. */
  lacks: AccessRole | null;
  dirty: boolean;
  saving: boolean;
  /** Why the last save failed. */
  error: ApiError | null;
  /** Someone else changed the stored value since this edit began. */
  changedElsewhere: boolean;
  set: <const Path extends string>(path: Known<Value, Path>, value: At<Value, Path>) => void;
  /** For larger changes, such as adding or moving items. */
  update: (change: (value: Value) => Value) => void;
  /** The problems at a path or below it. */
  errorAt: (path: string) => string | undefined;
  /** Resolves with whether it worked. */
  save: () => Promise<boolean>;
  reset: () => void;
  /** Asks if there is anything to lose, and resolves with whether to go on. */
  confirmLeave: () => Promise<boolean>;
}

/** Null while nothing differs from what is stored. */
type Edit<Value> = { value: Value; base: Value } | null;

export function useDraft<Value, Result>(options: DraftOptions<Value, Result>): Draft<Value> {
  const { saved, problemsUnder, survives = [], needs = "viewer" } = options;
  const lacks = useCan(needs) ? null : needs;
  const [edit, showEdit] = useState<Edit<Value>>(null);
  const [saving, showSaving] = useState(false);
  const [error, setError] = useState<ApiError | null>(null);
  // Handlers run between renders and after awaits, where state would be out of date.
  const latest = useRef({ edit, saving, options }).current;
  useLayoutEffect(() => {
    latest.options = options;
  });

  function setEdit(next: Edit<Value>): void {
    // During a save, going back to the old value is a change too.
    latest.edit = next && !latest.saving && isSame(next.value, next.base) ? null : next;
    showEdit(latest.edit);
  }

  function setSaving(next: boolean): void {
    latest.saving = next;
    showSaving(next);
  }

  const current = (): NonNullable<Edit<Value>> =>
    latest.edit ?? { value: latest.options.saved, base: latest.options.saved };
  const located = (path: string): string => (problemsUnder ? `${problemsUnder}.${path}` : path);

  function change(next: (value: Value) => Value, path?: string): void {
    if (lacks) return;
    const { value, base } = current();
    setEdit({ value: next(value), base });
    setError((old) => {
      if (!old || old.problems.length === 0) return old;
      // Without a path, items may have moved, and a problem would show beside the wrong one.
      const problems = old.problems.filter((problem) => path !== undefined && !isWithin(located(problem.path), path));
      return problems.length > 0 ? { ...old, problems } : null;
    });
  }

  function set(path: string, replacement: unknown): void {
    change((value) => setAt(value, path, replacement), path);
  }

  function errorAt(path: string): string | undefined {
    const found = error?.problems.filter((problem) => isWithin(located(problem.path), path));
    return found?.map((problem) => problem.message).join("; ") || undefined;
  }

  function reset(): void {
    setEdit(null);
    setError(null);
  }

  async function save(): Promise<boolean> {
    if (latest.saving || lacks) return false;
    const { value, base } = current();
    const { onSave, onSaved } = latest.options;
    setSaving(true);
    setError(null);
    let result: Result;
    try {
      result = await onSave(value, base);
      await refresh();
    } catch (thrown) {
      setError(toApiError(thrown));
      return false;
    } finally {
      setSaving(false);
    }
    // Anything typed during the save stays, as an edit of what is now stored.
    const typedSince = latest.edit?.value !== value && latest.edit;
    setEdit(typedSince ? { value: typedSince.value, base: latest.options.saved } : null);
    onSaved?.(result, value);
    return true;
  }

  async function confirmLeave(): Promise<boolean> {
    if (latest.edit && !(await confirmDiscard())) return false;
    reset();
    return true;
  }

  const value = edit ? edit.value : saved;
  const dirty = edit !== null;
  useUnsavedGuard({ dirty, survives, confirmLeave, save });

  return {
    ...bindFields<Value>((path) => getAt(value, path), set, errorAt),
    value,
    lacks,
    dirty,
    saving,
    error,
    changedElsewhere: edit !== null && !saving && !isSame(edit.base, saved),
    set,
    update: (next) => change(next),
    errorAt,
    save,
    reset,
    confirmLeave,
  };
}

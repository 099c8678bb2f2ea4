import { useBlocker } from "@tanstack/react-router";
import { useEffect, useEffectEvent, useId } from "react";
import { setUnsaved } from "@/api/window";
import { confirm } from "../confirm";
import { notifyError } from "../notify";
import { useShortcut } from "../useShortcut";
import { isSame } from "./paths";

/** The drafts with unsaved changes; the one most recently begun is last. */
const unsaved = new Map<string, () => Promise<boolean>>();

/** Asks about each unsaved draft, and resolves with whether all of them were given up. */
export async function leaveDrafts(): Promise<boolean> {
  for (const confirmLeave of [...unsaved.values()]) {
    if (!(await confirmLeave())) return false;
  }
  return true;
}

export function confirmDiscard(): Promise<boolean> {
  return confirm({
    title: "Discard your changes?",
    message: "They have not been saved.",
    action: "Discard",
    cancel: "Keep editing",
    danger: true,
  });
}

interface Guard {
  dirty: boolean;
  /** Search parameters that may change without leaving the draft. */
  survives: readonly string[];
  confirmLeave: () => Promise<boolean>;
  save: () => unknown;
}

/** While there are unsaved changes: Ctrl+S saves, and leaving the screen or closing the window asks first. */
export function useUnsavedGuard({ dirty, survives, confirmLeave, save }: Guard): void {
  const id = useId();
  const leave = useEffectEvent(confirmLeave);

  useEffect(() => {
    if (!dirty) return;
    unsaved.set(id, () => leave());
    setUnsaved(true).catch(notifyError);
    return () => {
      unsaved.delete(id);
      setUnsaved(unsaved.size > 0).catch(notifyError);
    };
  }, [dirty, id]);

  useShortcut("mod+S", () => {
    if ([...unsaved.keys()].at(-1) === id) save();
  });

  const place = ({ pathname, search }: { pathname: string; search: object }): unknown => [
    pathname,
    Object.fromEntries(Object.entries(search).filter(([name]) => !survives.includes(name))),
  ];
  useBlocker({
    disabled: !dirty,
    enableBeforeUnload: false,
    shouldBlockFn: async ({ current, next }) => !isSame(place(current), place(next)) && !(await confirmLeave()),
  });
}

// What can be resumed, and from where.
import type { Run, RunSummary, StepView } from "@/api/bindings";
import { downstream, type PlacedStep, upstream } from "../steps/order";

/** Only a process's last run can be. */
export function isResumable({ status, origin }: RunSummary): boolean {
  return origin !== "sample" && (status === "failed" || status === "cancelled" || status === "interrupted");
}

/** In a run that is over: nobody knows whether the step's work was kept. */
export const isInDoubt = (step: StepView): boolean =>
  step.detail.in_doubt || (step.started !== null && step.ended === null);

export interface Way {
  from: string;
  /** Steps that were done, and that would run a second time. */
  repeats: string[];
}

export interface Doubt {
  steps: string[];
  /** Where to resume if their work was lost, and where if it was kept. A graph may have no such step. */
  again: Way | undefined;
  onward: Way | undefined;
}

export function findDoubt(steps: PlacedStep[], run: Run): Doubt | undefined {
  const logged = new Map(run.steps.map((step) => [step.name.toLowerCase(), step]));
  const views = steps.map(({ name }) => logged.get(name.toLowerCase()));
  const doubted = views.flatMap((view, position) => (view && isInDoubt(view) ? position : []));
  if (doubted.length === 0) return undefined;

  const nameAt = (position: number): string => steps[position]?.name ?? "";
  const wasDone = (position: number): boolean =>
    ["success", "warning", "no_work"].includes(views[position]?.status ?? "") ||
    ["done_before", "before_start"].includes(views[position]?.skipped_because ?? "");
  // Each set lists the nearest steps first.
  const inAll = (sets: Set<number>[]): number[] =>
    [...(sets[0] ?? [])].filter((at) => sets.every((set) => set.has(at)));
  const way = (position: number | undefined): Way | undefined =>
    position === undefined
      ? undefined
      : { from: nameAt(position), repeats: [...downstream(steps, position)].filter(wasDone).map(nameAt) };
  return {
    steps: doubted.map(nameAt),
    again: way(inAll(doubted.map((position) => upstream(steps, [position])))[0]),
    onward: way(inAll(doubted.map((position) => downstream(steps, position))).find((at) => !doubted.includes(at))),
  };
}

// The order of steps while they are edited. Each knows what it waits for by position, so that a name can pass through
// any spelling, even another step's, without a link being lost.
import type { Step } from "@/api/bindings";

export type PlacedStep = Step & { waitsFor: number[] };

const ascending = (positions: Iterable<number>): number[] => [...new Set(positions)].sort((a, b) => a - b);
const previous = (position: number): number[] => (position > 0 ? [position - 1] : []);

export function place(steps: readonly Step[]): PlacedStep[] {
  const positions = new Map(steps.map((step, position) => [step.name.toLowerCase(), position]));
  return steps.map((step, position) => ({
    ...step,
    waitsFor: ascending(step.after?.flatMap((name) => positions.get(name.toLowerCase()) ?? []) ?? previous(position)),
  }));
}

/** Writes `after` only where it was written before, or where the previous step is not what a step waits for. */
export function unplace(steps: readonly PlacedStep[]): Step[] {
  return steps.map(({ waitsFor, ...step }, position) => {
    const implied = step.after === null && String(waitsFor) === String(previous(position));
    return { ...step, after: implied ? null : waitsFor.flatMap((earlier) => steps[earlier]?.name ?? []) };
  });
}

/** The step at `start`, and all that wait for it. */
export function downstream(steps: readonly PlacedStep[], start: number): Set<number> {
  const followers = steps.map((): number[] => []);
  steps.forEach((step, position) => {
    for (const earlier of step.waitsFor) followers[earlier]?.push(position);
  });
  return reach([start], (position) => followers[position]);
}

/** The steps at `starts`, and all that they wait for. */
export function upstream(steps: readonly PlacedStep[], starts: number[]): Set<number> {
  return reach(starts, (position) => steps[position]?.waitsFor);
}

function reach(starts: number[], next: (position: number) => number[] | undefined): Set<number> {
  const reached = new Set(starts);
  for (const position of reached) for (const found of next(position) ?? []) reached.add(found);
  return reached;
}

function relink(steps: readonly PlacedStep[], replace: (earlier: number) => number | number[]): PlacedStep[] {
  return steps.map((step) => ({ ...step, waitsFor: ascending(step.waitsFor.flatMap(replace)) }));
}

export function setWaitsFor(steps: readonly PlacedStep[], position: number, waitsFor: number[]): PlacedStep[] {
  return steps.map((step, at) => (at === position ? { ...step, waitsFor: ascending(waitsFor) } : step));
}

/** Puts `step` between the one at `position` and whatever waited for that. */
export function insertAfter(steps: readonly PlacedStep[], position: number, step: Step): PlacedStep[] {
  const result = relink(steps, (earlier) => (earlier >= position ? earlier + 1 : earlier));
  result.splice(position + 1, 0, { ...step, after: null, waitsFor: previous(position + 1) });
  return result;
}

/** Whatever waited for it now waits for what it waited for. */
export function remove(steps: readonly PlacedStep[], position: number): PlacedStep[] {
  const bridged = relink(steps, (earlier) => (earlier === position ? (steps[position]?.waitsFor ?? []) : earlier));
  const kept = bridged.filter((_, at) => at !== position);
  return relink(kept, (earlier) => (earlier > position ? earlier - 1 : earlier));
}

/** Swaps a step with the next. If that one waited for it, they now run the other way round; no other wait is lost. */
export function swapWithNext(steps: readonly PlacedStep[], position: number): PlacedStep[] {
  const next = position + 1;
  const [first, second] = [steps[position], steps[next]];
  if (!first || !second) return [...steps];
  const others = second.waitsFor.filter((earlier) => earlier !== position);
  let turned = [...steps];
  if (second.waitsFor.includes(position) && !upstream(steps, others).has(position)) {
    turned = relink(steps, (earlier) => (earlier === next ? position : earlier));
    turned = setWaitsFor(setWaitsFor(turned, next, [...others, ...first.waitsFor]), position, [next]);
  }
  const swapped = (at: number): number => (at === position ? next : at === next ? position : at);
  const moved = turned.map((step, at) => turned[swapped(at)] ?? step);
  return relink(moved, swapped);
}

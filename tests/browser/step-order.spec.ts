import { expect, test } from "@playwright/test";
import type { Run, Step } from "../../ui/src/api/bindings";
import { findDoubt } from "../../ui/src/features/processes/start/resume";
import {
  downstream,
  insertAfter,
  type PlacedStep,
  place,
  remove,
  swapWithNext,
  unplace,
} from "../../ui/src/features/processes/steps/order";

const step = (name: string, after: string[] | null = null) => ({ name, after }) as Step;

/** Every "a<b" where b waits for a, directly or not. */
const orderings = (steps: PlacedStep[]) =>
  steps
    .flatMap(({ name }, at) =>
      [...downstream(steps, at)].filter((later) => later !== at).map((later) => `${name}<${steps[later]?.name}`),
    )
    .sort();

test("in random graphs, adding, removing and moving a step keep the order of the others", () => {
  let seed = 11;
  const below = (limit: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < 150; round += 1) {
    const names = [..."abcdefgh"].slice(0, 2 + below(7));
    const written = names.map((name, at) => step(name, below(2) ? null : names.slice(0, at).filter(() => !below(3))));
    let steps = place(written);
    expect(unplace(steps)).toEqual(written);

    for (let move = 0; move < 4; move += 1) {
      const at = below(steps.length - 1);
      const [first, second] = [steps[at]?.name, steps[at + 1]?.name];
      const moved = place(unplace(swapWithNext(steps, at)));
      const now = orderings(moved);
      expect([moved[at]?.name, moved[at + 1]?.name]).toEqual([second, first]);
      expect(orderings(steps).filter((pair) => !now.includes(pair) && pair !== `${first}<${second}`)).toEqual([]);
      expect(now.filter((pair) => now.includes([...pair].reverse().join("")))).toEqual([]);
      steps = moved;
    }

    const at = below(steps.length);
    const apartFrom = (name: string, graph: PlacedStep[]) => orderings(graph).filter((pair) => !pair.includes(name));
    expect(orderings(place(unplace(remove(steps, at))))).toEqual(apartFrom(steps[at]?.name ?? "", steps));
    const grown = place(unplace(insertAfter(steps, at, step("x"))));
    expect(apartFrom("x", grown)).toEqual(orderings(steps));
    expect(orderings(grown)).toContain(`${steps[at]?.name}<x`);
  }
});

test("a plain list of steps stays a plain list when one is moved", () => {
  const moved = swapWithNext(place([step("a"), step("b"), step("c"), step("d")]), 1);
  expect(unplace(moved)).toEqual([step("a"), step("c"), step("b"), step("d")]);
});

test("steps that were cut off side by side are resumed from a step before or after them all", () => {
  const steps = place([step("load"), step("left"), step("right", ["load"]), step("send", ["left", "right"])]);
  const view = (name: string, status: string, in_doubt: boolean) => ({
    name,
    status,
    started: null,
    detail: { in_doubt },
  });
  const views = [view("load", "success", false), view("left", "interrupted", true), view("right", "interrupted", true)];
  expect(findDoubt(steps, { steps: views } as Run)).toEqual({
    steps: ["left", "right"],
    again: { from: "load", repeats: ["load"] },
    onward: { from: "send", repeats: [] },
  });
});

import { expect, test } from "@playwright/test";
import { isSame, isWithin, setAt } from "../../ui/src/components/form/paths";
import { formatDuration, formatRelative } from "../../ui/src/components/format";
import { layOut } from "../../ui/src/components/graph/layout";

test("durations read in their two largest units and never round up into the next", () => {
  const millis = [null, -5, 340, 4250, 59_999, 60_000, 72_000, 3_599_999, 7_500_000, 90_000_000];
  expect(millis.map(formatDuration).join(" | ")).toBe(
    "– | 0 ms | 340 ms | 4.2 s | 59 s | 1 min | 1 min 12 s | 59 min 59 s | 2 h 5 min | 1 d 1 h",
  );
});

test("relative times tell the past from the future", () => {
  const offsets = [-5000, -300_000, 10_800_000, -259_200_000];
  expect(offsets.map((offset) => formatRelative(offset, 0))).toEqual(["just now", "5 min ago", "in 3 h", "3 d ago"]);
});

test("setting a path copies it and leaves the original alone", () => {
  const process = { step: [{ sql: "a" }, { sql: "b" }] };
  expect(setAt(process, "step.1.sql", "c")).toEqual({ step: [{ sql: "a" }, { sql: "c" }] });
  expect(process.step[1]).toEqual({ sql: "b" });
});

test("a problem in step 10 is not shown at step 1", () => {
  expect([isWithin("step.1.sql", "step.1"), isWithin("step.10.sql", "step.1")]).toEqual([true, false]);
});

test("a cleared field equals a missing one, but an empty list does not", () => {
  expect(isSame({ timeout: null }, {})).toBe(true);
  expect(isSame({ after: [] }, { after: null })).toBe(false);
});

test("random graphs get one cell a node, with every edge pointing forwards unless there is a cycle", () => {
  let seed = 7;
  const below = (limit: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < 200; round += 1) {
    const cyclic = round % 4 === 0;
    const ids = Array.from({ length: 1 + below(25) }, (_, index) => String(index));
    const edges = Array.from({ length: below(40) }, () => [below(ids.length), below(ids.length)] as const)
      .filter(([from, to]) => cyclic || from < to)
      .map(([from, to]) => ({ from: String(from), to: String(to) }));
    const cells = layOut(ids, edges);
    expect(new Set([...cells.values()].map(({ layer, slot }) => `${layer},${slot}`)).size).toBe(ids.length);
    const backwards = edges.filter(({ from, to }) => Number(cells.get(from)?.layer) >= Number(cells.get(to)?.layer));
    if (!cyclic) expect(backwards).toEqual([]);
  }
});

test("a very long chain is laid out in a straight line", () => {
  const ids = Array.from({ length: 20_000 }, (_, index) => String(index));
  const edges = ids.slice(1).map((to, index) => ({ from: String(index), to }));
  expect(layOut(ids, edges).get("19999")).toEqual({ layer: 19_999, slot: 0 });
});

import type { Outcome, Stored, TestCase, Tried } from "@/api";
import type { Target } from "@/components";

export interface SavedCase {
  value: TestCase;
  version: number;
}

/** What a developer sets up around a step. */
export type Inputs = Pick<TestCase, "setup" | "parameters" | "watch" | "query">;

export const NO_INPUTS: Inputs = { setup: null, parameters: {}, watch: [], query: null };

export const casesIn = (stored: Stored[]): SavedCase[] =>
  stored.flatMap(({ definition, version }) => (definition.kind === "test" ? { value: definition.value, version } : []));

export const caseLink = ({ process, step, name }: TestCase): Target => ({
  to: "/bench",
  search: { process, step, case: name },
});

/** As the engine writes it: NULL is a word, and that word as text gets quotes. */
const written = (cell: string | null): string =>
  cell === null ? "NULL" : /^'*NULL'*$/.test(cell) ? `'${cell}'` : cell;

export type Expectations = Pick<TestCase, "outcome" | "error" | "rows" | "outputs" | "returns">;

/** Everything about a try that a case could expect to happen again. */
export function observed(tried: Tried): Expectations {
  const counts = Object.entries(tried.rows).filter((entry): entry is [string, number] => entry[1] !== null);
  return {
    outcome: tried.status as Outcome,
    error: tried.error?.code ?? null,
    rows:
      tried.status === "failed"
        ? {}
        : Object.fromEntries(counts.filter(([name]) => name !== "rejected" || tried.rows.rejected)),
    outputs: Object.fromEntries(tried.detail.outputs.map(({ name, value }) => [name, written(value)])),
    returns: tried.query?.rows.map((row) => row.map(written)) ?? [],
  };
}

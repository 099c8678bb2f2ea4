import { useDebouncedValue } from "@mantine/hooks";
import { type PeopleFilter, type Person, type Slice, useOperation } from "@/api";

export const EVERYONE: PeopleFilter = { search: "", group: null, state: null };
export const FIRST_PAGE: Slice = { offset: 0, limit: 100 };
export const SUGGESTIONS: Slice = { offset: 0, limit: 30 };
export const TYPING_PAUSE_MS = 150;

/** The input for the page after this one, if there is one. */
export function nextPage<Input extends { slice: Slice }>(page: { total: number }, input: Input): Input | undefined {
  const offset = input.slice.offset + input.slice.limit;
  return offset < page.total ? { ...input, slice: { ...input.slice, offset } } : undefined;
}

export const rowsOf = <Row>(page: { rows: Row[] }): Row[] => page.rows;

export function usePeopleCount(filter: PeopleFilter): number | undefined {
  return useOperation("list_people", { filter, slice: { offset: 0, limit: 1 } }, { keepPrevious: true }).data?.total;
}

export function useGroupSuggestions(typed: string): string[] {
  const [search] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const groups = useOperation("list_groups", { search, slice: SUGGESTIONS }, { keepPrevious: true });
  return groups.data?.rows.map((group) => group.name) ?? [];
}

export function usePeopleSuggestions(typed: string): Person[] {
  const [search] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const filter: PeopleFilter = { ...EVERYONE, search, state: "active" };
  return useOperation("list_people", { filter, slice: SUGGESTIONS }, { keepPrevious: true }).data?.rows ?? [];
}

import { useDebouncedValue } from "@mantine/hooks";
import { useQueries } from "@tanstack/react-query";
import { useMemo } from "react";
import { call, type Dialect, type Table, useOperation } from "@/api";

const MOST_DESCRIBED_TABLES = 30;
const COLUMNS_FRESH_MS = 60_000;
const DEFAULT_SCHEMA = /^(public|dbo)\./;

export interface Completion {
  dialect: Dialect | undefined;
  tables: Record<string, string[]>;
}

export function useDialect(connection: string | null): Dialect | undefined {
  return useOperation("list_connections", null).data?.find((one) => one.connection.name === connection)?.dialect;
}

export function useTables(connection: string | null): string[] | undefined {
  return useOperation("list_tables", connection ?? undefined, { live: false }).data;
}

const columnNames = (results: { data?: Table }[]): string[][] =>
  results.map(({ data }) => data?.columns.map(({ name }) => name) ?? []);

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/**
 * Props for an `SqlEditor`: the connection's dialect, all its tables, and the columns of those that `sql` names.
 * A warehouse may have thousands of tables, so the others are not described. Without a server there is no completion.
 */
export function useCompletion(connection: string | null, sql: string): Completion {
  const names = useTables(connection);
  const [settled] = useDebouncedValue(sql, 200);
  const mentioned = useMemo(() => {
    const words = new Set(wordsOf(settled));
    const isNamed = (name: string): boolean =>
      wordsOf(name.replace(DEFAULT_SCHEMA, "")).every((word) => words.has(word));
    return names?.filter(isNamed).slice(0, MOST_DESCRIBED_TABLES) ?? [];
  }, [names, settled]);
  const columns = useQueries({
    queries: mentioned.map((name) => ({
      queryKey: ["columns", connection, name],
      queryFn: () => call("describe_table", { connection: connection ?? "", name }),
      staleTime: COLUMNS_FRESH_MS,
    })),
    combine: columnNames,
  });
  const tables = useMemo(() => {
    const entries = names?.flatMap((name) => {
      const spellings = new Set([name, name.replace(DEFAULT_SCHEMA, "")]);
      // The editor adds quotes where they are needed.
      return [...spellings].map((spelling) => [spelling.replaceAll('"', ""), columns[mentioned.indexOf(name)] ?? []]);
    });
    return Object.fromEntries(entries ?? []);
  }, [names, mentioned, columns]);
  return { dialect: useDialect(connection), tables };
}

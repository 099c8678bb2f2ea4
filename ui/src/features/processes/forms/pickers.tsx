// These suggest names and accept others: an earlier step may create the table, or the server may be down.
import { Autocomplete, type AutocompleteProps } from "@mantine/core";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { useTables } from "./useCompletion";

type PickerProps = AutocompleteProps & { connection: string | null };

export function TablePicker({ connection, ...props }: PickerProps): ReactNode {
  return <Autocomplete label="Table" limit={100} data={useTables(connection) ?? []} {...props} />;
}

export function ColumnPicker({ connection, table, ...props }: PickerProps & { table: string | null }): ReactNode {
  const isKnown = useTables(connection)?.includes(table ?? "");
  const named = isKnown && connection && table ? { connection, name: table } : undefined;
  const columns = useOperation("describe_table", named, { live: false }).data?.columns;
  return <Autocomplete label="Column" limit={100} data={columns?.map(({ name }) => name) ?? []} {...props} />;
}

import { Autocomplete, type AutocompleteProps, Checkbox, Group, Input, TagsInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/api";
import { DataTable, ErrorNotice, SearchInput } from "@/components";
import { useTables } from "../processes/forms/useCompletion";
import classes from "./loads.module.css";

export function SchemaPicker({ connection, ...props }: AutocompleteProps & { connection: string | null }): ReactNode {
  const schemas = useTables(connection)?.flatMap((name) => /^([^."]+)\./.exec(name)?.[1] ?? []);
  return <Autocomplete placeholder="The default schema" data={[...new Set(schemas)]} {...props} />;
}

/** `*` and `?` as the engine reads them, in any letter case. */
function picks(pattern: string, name: string): boolean {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/\*+/g, ".*").replaceAll("?", ".")}$`, "is").test(name);
}

interface TableTicksProps {
  /** Null when the source's tables cannot be listed, so that they must be typed. */
  connection: string | null;
  schema: string | null;
  value: string[];
  onChange: (tables: string[]) => void;
  error: string | undefined;
}

export function TableTicks({ connection, schema, value, onChange, error }: TableTicksProps): ReactNode {
  const [settled] = useDebouncedValue(schema, 300);
  const listed = useOperation("list_schema_tables", connection ? { connection, schema: settled } : undefined, {
    live: false,
  });
  const [search, setSearch] = useState("");
  const shown = listed.data?.filter((name) => name.toLowerCase().includes(search.toLowerCase())) ?? [];
  const isPicked = (name: string): boolean => value.some((pattern) => picks(pattern, name));
  const tick = (names: string[], checked: boolean): void =>
    onChange(
      checked
        ? [...value, ...names.filter((name) => !isPicked(name))]
        : value.filter((entry) => !names.some((name) => name.toLowerCase() === entry.toLowerCase())),
    );
  const cell = (name: string): ReactNode => (
    <Checkbox
      label={name}
      checked={isPicked(name)}
      disabled={value.some((pattern) => /[*?]/.test(pattern) && picks(pattern, name))}
      onChange={(event) => tick([name], event.currentTarget.checked)}
    />
  );
  const all = (
    <Checkbox
      label={search ? "All that match" : "All tables"}
      checked={shown.length > 0 && shown.every(isPicked)}
      indeterminate={shown.some(isPicked) && !shown.every(isPicked)}
      onChange={(event) => tick(shown, event.currentTarget.checked)}
    />
  );
  return (
    <>
      <TagsInput
        label="Tables"
        description={
          connection
            ? "Tick them below, or type a pattern such as order_* to take in future tables too"
            : "Type each name, then Enter"
        }
        value={value}
        error={error}
        onChange={onChange}
      />
      <ErrorNotice error={listed.error} />
      {listed.data && (
        <div className={classes.frame}>
          <Group justify="space-between" className={classes.search}>
            {all}
            <SearchInput label="Search tables" width={180} onSearch={setSearch} />
          </Group>
          <DataTable
            label="Source tables"
            columns={[{ id: "name", header: "Table in the source", cell }]}
            rows={shown}
            rowKey={(name) => name}
            rowHeight={28}
            maxHeight={200}
            empty={<Input.Description p="sm">No table here matches.</Input.Description>}
          />
        </div>
      )}
    </>
  );
}

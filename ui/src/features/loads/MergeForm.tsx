import { Group, SegmentedControl, Select, SimpleGrid, Stack, Switch, TagsInput, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { type Period, useOperation } from "@/api";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { ConnectionSelect } from "../processes/fields";
import { ColumnPicker, TablePicker } from "../processes/forms/pickers";
import { stepFields } from "../processes/forms/stepFields";
import { useTables } from "../processes/forms/useCompletion";
import { DraftView, ShowSql } from "./GeneratedSql";
import { SchemaPicker, TableTicks } from "./TableTicks";

type Props = StepFormProps<StepOf<"merge">>;

const SCOPES = [
  { value: "one", label: "One table" },
  { value: "group", label: "A group of tables" },
];
const PERIODS: { value: Period; label: string }[] = [
  { value: "everything", label: "Everything" },
  { value: "month_to_date", label: "Month to date" },
  { value: "last_month", label: "Last month" },
];

export default function MergeForm(props: Props): ReactNode {
  const { step, onChange, connection } = props;
  const fields = stepFields(props);
  const [wantsGroup, setWantsGroup] = useState(false);
  const isGroup = step.tables.length > 0 || (wantsGroup && !step.source && !step.table);
  const from = step.source_connection ?? connection;
  function chooseScope(scope: string): void {
    setWantsGroup(scope === "group");
    onChange({ ...step, source: null, table: null, tables: [], source_schema: null, schema: null });
  }
  return (
    <Stack gap="sm">
      <SegmentedControl aria-label="Scope" data={SCOPES} value={isGroup ? "group" : "one"} onChange={chooseScope} />
      <SimpleGrid cols={3} spacing="sm">
        <ConnectionSelect
          label="Source connection"
          placeholder="The step's own"
          {...fields.choice("source_connection")}
        />
        {isGroup ? (
          <>
            <SchemaPicker label="Source schema" connection={from} {...fields.optionalText("source_schema")} />
            <SchemaPicker label="Into schema" connection={connection} {...fields.optionalText("schema")} />
          </>
        ) : (
          <>
            <TablePicker label="Source table or view" connection={from} {...fields.optionalText("source")} />
            <TablePicker label="Into table" connection={connection} {...fields.optionalText("table")} />
          </>
        )}
      </SimpleGrid>
      {isGroup && <TableTicks connection={from} schema={step.source_schema} {...fields.list("tables")} />}
      <KeysInput connection={connection} table={step.table} {...fields.list("keys")} />
      <RowLimits {...props} from={from} />
      <Switch label="Delete rows that the source no longer has" {...fields.flag("delete_missing")} />
      {step.delete_missing && <Switch label="Let an empty source empty the target" {...fields.flag("allow_empty")} />}
      <Group gap="xs">
        <ShowSql connection={connection} step={step} />
        {!isGroup && (
          <DraftView connection={connection} table={step.table} source={step.source_connection ? null : step.source} />
        )}
      </Group>
    </Stack>
  );
}

interface KeysInputProps {
  connection: string | null;
  table: string | null;
  value: string[];
  onChange: (keys: string[]) => void;
  error: string | undefined;
}

export function KeysInput({ connection, table, ...input }: KeysInputProps): ReactNode {
  const isKnown = useTables(connection)?.includes(table ?? "");
  const named = isKnown && connection && table ? { connection, name: table } : undefined;
  const columns = useOperation("describe_table", named, { live: false }).data?.columns ?? [];
  const own = columns.filter(({ key_position }) => key_position !== null).map(({ name }) => name);
  const standard = own.length > 0 ? `The primary key: ${own.join(", ")}` : "The target's primary key";
  return (
    <TagsInput
      label="Match rows by"
      placeholder={input.value.length === 0 ? standard : undefined}
      data={columns.map(({ name }) => name)}
      {...input}
    />
  );
}

/** The watermark and the window. */
function RowLimits({ from, ...props }: Props & { from: string | null }): ReactNode {
  const { step, onChange, errorAt } = props;
  const { window } = step;
  const setOverlap = (text: string): void =>
    onChange({ ...step, overlap: /^\d{1,9}$/.test(text) ? Number(text) : text || null });
  const setPeriod = (keep: Period): void =>
    onChange({
      ...step,
      window: keep === "everything" ? null : { column: "", delete_outside: false, ...window, keep },
    });
  return (
    <>
      <SimpleGrid cols={2} spacing="sm">
        <ColumnPicker
          label="Watermark column"
          description="Reads only what changed since the last run"
          placeholder="None: compare every row"
          connection={from}
          table={step.source}
          value={step.watermark ?? ""}
          error={errorAt("watermark")}
          onChange={(name) => onChange({ ...step, watermark: name || null, overlap: name ? step.overlap : null })}
        />
        {step.watermark && (
          <TextInput
            label="Overlap"
            description="Reads this far back, for late commits"
            placeholder="1h, or 1000 for a number"
            value={String(step.overlap ?? "")}
            error={errorAt("overlap")}
            onChange={(event) => setOverlap(event.currentTarget.value)}
          />
        )}
      </SimpleGrid>
      <SimpleGrid cols={2} spacing="sm">
        <Select
          label="Window"
          data={PERIODS}
          allowDeselect={false}
          value={window?.keep ?? "everything"}
          onChange={(keep) => setPeriod(keep as Period)}
        />
        {window && (
          <ColumnPicker
            label="Date column"
            connection={from}
            table={step.source}
            value={window.column}
            error={errorAt("window.column")}
            onChange={(column) => onChange({ ...step, window: { ...window, column } })}
          />
        )}
      </SimpleGrid>
      {window && (
        <Switch
          label="Delete the target's rows outside the window"
          checked={window.delete_outside}
          onChange={(event) =>
            onChange({ ...step, window: { ...window, delete_outside: event.currentTarget.checked } })
          }
        />
      )}
    </>
  );
}

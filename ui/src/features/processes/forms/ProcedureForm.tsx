import { Autocomplete, Button, Modal, Select, SimpleGrid, Stack } from "@mantine/core";
import { useDebouncedValue, useDisclosure } from "@mantine/hooks";
import { IconCode } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type FilterStrategy, useOperation } from "@/api";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { Notice, Section, SqlEditor } from "@/components";
import { ProcedureParameters } from "./ProcedureParameters";
import { ColumnPicker, TablePicker } from "./pickers";
import { useDialect } from "./useCompletion";

type Props = StepFormProps<StepOf<"procedure">>;

const FILTERS: Record<FilterStrategy | "none", { label: string; description: string }> = {
  none: { label: "Always call it", description: "A filter calls it only when a table has something new" },
  modified_since: {
    label: "Only for rows modified since the last run",
    description: "filterStartTimestamp is where the last run ended, and filterEndTimestamp the column's newest value",
  },
  run: {
    label: "Only for the next run id",
    description: "filterRunId is the column's next value after the last one handled",
  },
};

export default function ProcedureForm(props: Props): ReactNode {
  const { step, onChange, errorAt, connection } = props;
  const dialect = useDialect(connection);
  const server = connection && dialect && dialect !== "sqlite" ? connection : undefined;
  const names = useOperation("list_procedures", server, { live: false });
  const [settled] = useDebouncedValue(step.procedure, 400);
  const name = names.data?.includes(step.procedure) || settled === step.procedure ? step.procedure : "";
  const asked = server && name ? { connection: server, name } : undefined;
  const described = useOperation("describe_procedure", asked, { live: false });
  const source = described.data?.procedure.source;
  const [showsSource, sourceDialog] = useDisclosure();
  const failure = names.error ?? described.error;

  return (
    <Stack gap="sm">
      <Autocomplete
        label="Procedure"
        placeholder={names.data?.length === 0 ? "This connection has none yet" : "Pick a procedure"}
        limit={100}
        data={names.data ?? []}
        value={step.procedure}
        error={errorAt("procedure")}
        onChange={(procedure) => onChange({ ...step, procedure })}
      />
      {dialect === "sqlite" && (
        <Notice tone="yellow">SQLite has no procedures. Choose a SQL Server or PostgreSQL connection.</Notice>
      )}
      {failure && (
        <Notice
          tone="yellow"
          action={
            <Button size="xs" variant="default" onClick={() => (names.error ? names : described).refetch()}>
              Try again
            </Button>
          }
        >
          {failure.message}
        </Notice>
      )}
      {(described.data || Object.keys(step.parameters).length > 0) && (
        <Section
          title="Parameters"
          flush
          actions={
            source && (
              <Button size="xs" variant="default" leftSection={<IconCode size={14} />} onClick={sourceDialog.open}>
                View source
              </Button>
            )
          }
        >
          <ProcedureParameters {...props} info={described.data} />
        </Section>
      )}
      <FilterFields {...props} />
      <Modal opened={showsSource} onClose={sourceDialog.close} title={step.procedure} size={860}>
        <SqlEditor label="Source" height="60vh" dialect={dialect} value={source ?? ""} />
      </Modal>
    </Stack>
  );
}

function FilterFields({ step, onChange, errorAt, connection }: Props): ReactNode {
  const { filter } = step;
  const choose = (strategy: string | null): void =>
    onChange({
      ...step,
      filter: strategy === "none" ? null : { table: "", column: "", ...filter, strategy: strategy as FilterStrategy },
    });
  return (
    <>
      <Select
        label="Filter"
        description={FILTERS[filter?.strategy ?? "none"].description}
        data={Object.entries(FILTERS).map(([value, { label }]) => ({ value, label }))}
        value={filter?.strategy ?? "none"}
        onChange={choose}
      />
      {filter && (
        <SimpleGrid cols={2} spacing="sm">
          <TablePicker
            connection={connection}
            description="With nothing new in it, later steps are skipped"
            value={filter.table}
            error={errorAt("filter.table")}
            onChange={(table) => onChange({ ...step, filter: { ...filter, table } })}
          />
          <ColumnPicker
            connection={connection}
            table={filter.table}
            value={filter.column}
            error={errorAt("filter.column")}
            onChange={(column) => onChange({ ...step, filter: { ...filter, column } })}
          />
        </SimpleGrid>
      )}
    </>
  );
}

import { Select, SimpleGrid, Stack, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { type BusinessError, useOperation } from "@/api";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { SqlEditor } from "@/components";
import { ColumnPicker, TablePicker } from "./pickers";
import { stepFields } from "./stepFields";
import { useCompletion } from "./useCompletion";

export default function CheckForm(props: StepFormProps<StepOf<"check">>): ReactNode {
  const { step, onChange, errorAt, connection } = props;
  const fields = stepFields(props);
  const completion = useCompletion(connection, `${step.sql} ${step.fix ?? ""}`);
  const registry = useOperation("list_definitions", "business_error").data ?? [];
  const errors = registry.map(({ definition }) => definition.value as BusinessError);
  const warns = errors.find(({ number }) => number === step.error)?.severity === "warning";
  return (
    <Stack gap="sm">
      <SqlEditor
        label="Query"
        height={150}
        placeholder="select id from orders where customer_id is null"
        description="Each row that it returns breaks the rule. With no rows, the check passes"
        {...completion}
        {...fields.text("sql")}
      />
      <Select
        label="Business error"
        placeholder="None"
        description={warns ? "Such rows give a warning, and the run goes on" : "Such rows fail the step"}
        nothingFoundMessage="None matches. Register one under Business errors"
        searchable
        clearable
        clearButtonProps={{ "aria-label": "Clear the business error" }}
        limit={100}
        data={errors.map(({ number, message }) => ({ value: String(number), label: `${number} · ${message}` }))}
        value={step.error?.toString() ?? null}
        error={errorAt("error")}
        onChange={(number) => onChange({ ...step, error: number === null ? null : Number(number) })}
      />
      <SimpleGrid cols={3} spacing="sm">
        <TablePicker connection={connection} description="Named in the error log" {...fields.optionalText("table")} />
        <ColumnPicker connection={connection} table={step.table} {...fields.optionalText("column")} />
        <TextInput
          label="Company column"
          description="Counts rows for each value"
          {...fields.optionalText("company_column")}
        />
      </SimpleGrid>
      <SqlEditor
        label="Fix"
        height={84}
        description="Optional. Runs when the query finds rows"
        {...completion}
        {...fields.optionalText("fix")}
      />
    </Stack>
  );
}

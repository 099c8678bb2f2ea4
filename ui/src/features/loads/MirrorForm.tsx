import { Group, SegmentedControl, SimpleGrid, Stack, Switch, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { ConnectionSelect } from "../processes/fields";
import { stepFields } from "../processes/forms/stepFields";
import { useDialect } from "../processes/forms/useCompletion";
import { ShowSql } from "./GeneratedSql";
import { SchemaPicker, TableTicks } from "./TableTicks";

const SOURCES = [
  { value: "connection", label: "From a connection" },
  { value: "linked", label: "From a linked server" },
];

export default function MirrorForm(props: StepFormProps<StepOf<"mirror">>): ReactNode {
  const { step, onChange, connection } = props;
  const fields = stepFields(props);
  const isLinked = step.linked_server !== null;
  const canLink = useDialect(connection) === "mssql" || isLinked;
  return (
    <Stack gap="sm">
      {canLink && (
        <SegmentedControl
          aria-label="Source"
          data={SOURCES}
          value={isLinked ? "linked" : "connection"}
          onChange={(kind) =>
            onChange({ ...step, source_connection: null, linked_server: kind === "linked" ? "" : null })
          }
        />
      )}
      <SimpleGrid cols={2} spacing="sm">
        {isLinked ? (
          <TextInput
            label="Linked server"
            {...fields.text("linked_server")}
            error={props.errorAt("source_connection")}
          />
        ) : (
          <ConnectionSelect label="Source connection" {...fields.choice("source_connection")} />
        )}
        <SchemaPicker
          label="Source schema"
          connection={step.source_connection}
          {...fields.optionalText("source_schema")}
        />
      </SimpleGrid>
      <TableTicks connection={step.source_connection} schema={step.source_schema} {...fields.list("tables")} />
      <SchemaPicker
        label="Into schema"
        description="Each table is created there if it is missing, and refilled in one transaction"
        connection={connection}
        {...fields.optionalText("schema")}
      />
      <Switch label="Let an empty source empty its copy" {...fields.flag("allow_empty")} />
      <Group gap="xs">
        <ShowSql connection={connection} step={step} />
      </Group>
    </Stack>
  );
}

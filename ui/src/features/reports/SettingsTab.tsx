import { Autocomplete, Button, Checkbox, Code, Group, Select, SimpleGrid, Text, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { IconButton, Pane, PathInput, Section } from "@/components";
import { ConnectionSelect } from "../processes/fields";
import { PARAMETER_TYPES } from "../processes/parameters";
import { type ReportDraft, without } from "./useReportDraft";

const FORMATS = [
  { value: "xlsx", label: "Excel workbook" },
  { value: "csv", label: "CSV" },
];
const TYPES = Object.entries(PARAMETER_TYPES).map(([value, label]) => ({ value, label }));
const RETENTIONS = ["7 days", "30 days", "90 days", "6 months", "12 months", "24 months"];

const codeFor = (name: string): string => (name.toUpperCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("_").slice(0, 30);

export function SettingsTab({ draft }: { draft: ReportDraft }): ReactNode {
  const { name, code, format, connection, version } = draft.value;

  /** A new report's code follows its name until it is typed. */
  function rename(typed: string): void {
    if (version === null && code === codeFor(name)) draft.set("code", codeFor(typed));
    draft.set("name", typed);
  }

  return (
    <Pane editedBy="architect" narrow>
      <Section title="General">
        <SimpleGrid cols={2} spacing="sm">
          <TextInput
            label="Name"
            description="Its recipients see it in the subject"
            autoFocus={version === null}
            {...draft.text("name")}
            onChange={(event) => rename(event.currentTarget.value)}
          />
          <TextInput label="Code" description={`The file is ${code || "CODE"}.${format}`} {...draft.text("code")} />
          <ConnectionSelect
            clearable={false}
            value={connection || null}
            error={draft.errorAt("connection")}
            onChange={(chosen) => draft.set("connection", chosen ?? "")}
          />
          <TextInput label="Time-out" placeholder="None; or 90s, 30m" {...draft.optionalText("timeout")} />
        </SimpleGrid>
      </Section>
      <Section title="Files">
        <PathInput
          label="Folder"
          mode="folder"
          description="On the machine that runs the report. Each earlier file is renamed with its date and time"
          {...draft.text("folder")}
        />
        <SimpleGrid cols={2} spacing="sm">
          <Select label="Format" data={FORMATS} {...draft.choice("format")} />
          <Autocomplete
            label="Keep earlier files for"
            placeholder="No limit; or 90 days, 6 months"
            data={RETENTIONS}
            filter={({ options }) => options}
            {...draft.optionalText("keep")}
          />
        </SimpleGrid>
        <Checkbox label="Write and send nothing when there are no rows" {...draft.flag("skip_empty")} />
      </Section>
      <Parameters draft={draft} />
    </Pane>
  );
}

function Parameters({ draft }: { draft: ReportDraft }): ReactNode {
  const rows = draft.value.parameters;
  const add = (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
      onClick={() => draft.set("parameters", [...rows, { name: "", type: "string", text: "" }])}
    >
      Add parameter
    </Button>
  );
  return (
    <Section title="Parameters" actions={add}>
      {rows.map((row, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row's name changes as it is typed
        <Group key={at} role="group" aria-label={`Parameter ${at + 1}`} align="start" gap="sm" wrap="nowrap">
          <TextInput
            label="Parameter"
            flex={1}
            {...draft.text(`parameters.${at}.name`)}
            error={draft.errorAt(`parameters.${at}.name`) ?? draft.errorAt(`parameters.${row.name}`)}
          />
          <Select label="Type" w={140} data={TYPES} {...draft.choice(`parameters.${at}.type`)} />
          {row.type === "boolean" ? (
            <Select
              label="Default"
              flex={1}
              data={["true", "false"]}
              {...draft.choice(`parameters.${at}.text`)}
              value={String(row.text === "true")}
            />
          ) : (
            <TextInput label="Default" flex={1} {...draft.text(`parameters.${at}.text`)} />
          )}
          <IconButton
            icon={IconTrash}
            label="Remove parameter"
            mt={24}
            onClick={() => draft.set("parameters", without(rows, at))}
          />
        </Group>
      ))}
      <Text size="xs" c="dimmed">
        A query reads a parameter as <Code>:name</Code>. A process that runs the report gives its own parameters in
        place of these.
      </Text>
    </Section>
  );
}

import { Button, Code, Group, NumberInput, Select, SimpleGrid, Text, Textarea, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { IconButton, Pane, Section } from "@/components";
import { ConnectionSelect, EnvironmentChecks, ProcessSelect } from "./fields";
import { PARAMETER_TYPES, type ParameterRow } from "./parameters";
import type { ProcessDraft } from "./useProcessDraft";

interface SettingsProps {
  process: string;
  id: number | undefined;
  draft: ProcessDraft;
}

/** Lines a button up with the inputs beside it, below their labels. */
const LABEL_HEIGHT = 24;

const without = <Item,>(items: Item[], index: number): Item[] => items.filter((_, at) => at !== index);

export function SettingsTab({ process, id, draft }: SettingsProps): ReactNode {
  return (
    <Pane editedBy="architect" narrow>
      <Section
        title="General"
        actions={
          <Text size="xs" c="dimmed" pr="xs">
            T-SQL passes <Code>@PROCESS_ID = {id}</Code>
          </Text>
        }
      >
        <SimpleGrid cols={2} spacing="sm">
          <TextInput label="Name" description="A new name keeps its history and schedules" {...draft.text("name")} />
          <ConnectionSelect
            description="Its steps run here, unless they name another"
            {...draft.choice("connection")}
          />
        </SimpleGrid>
        <Textarea label="Description" rows={2} {...draft.text("description")} />
        <Group align="start" justify="space-between">
          <EnvironmentChecks description="Elsewhere it refuses to start" {...draft.list("environments")} />
          <NumberInput
            label="Most steps at a time"
            w={160}
            allowDecimal={false}
            allowNegative={false}
            maxLength={4}
            value={draft.value.max_parallel || ""}
            error={draft.errorAt("max_parallel")}
            onChange={(most) => draft.set("max_parallel", Number(most))}
          />
        </Group>
      </Section>
      <Parameters draft={draft} />
      <Dependencies process={process} draft={draft} />
    </Pane>
  );
}

function AddButton({ onClick, children }: { onClick: () => void; children: string }): ReactNode {
  return (
    <Button size="xs" variant="default" leftSection={<IconPlus size={14} />} onClick={onClick}>
      {children}
    </Button>
  );
}

function Parameters({ draft }: Pick<SettingsProps, "draft">): ReactNode {
  const rows = draft.value.parameters;
  const replace = (index: number, row: ParameterRow): void =>
    draft.set("parameters", Object.assign([...rows], { [index]: row }));
  const retype = (row: ParameterRow, type: ParameterRow["type"]): ParameterRow => ({
    ...row,
    type,
    text: type === "boolean" ? String(row.text === "true") : row.text,
  });
  const add = (): void => draft.set("parameters", [...rows, { name: "", type: "string", text: "" }]);
  return (
    <Section title="Parameters" actions={<AddButton onClick={add}>Add parameter</AddButton>}>
      {rows.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row's name changes as it is typed
        <Group key={index} role="group" aria-label={`Parameter ${index + 1}`} align="start" gap="sm" wrap="nowrap">
          <TextInput
            label="Parameter"
            flex={1}
            value={row.name}
            error={draft.errorAt(`parameters.${index}.name`) ?? draft.errorAt(`parameters.${row.name}`)}
            onChange={(event) => replace(index, { ...row, name: event.currentTarget.value })}
          />
          <Select
            label="Type"
            w={140}
            data={Object.entries(PARAMETER_TYPES).map(([value, label]) => ({ value, label }))}
            value={row.type}
            onChange={(type) => replace(index, retype(row, type as ParameterRow["type"]))}
          />
          {row.type === "boolean" ? (
            <Select label="Default" flex={1} data={["true", "false"]} {...draft.choice(`parameters.${index}.text`)} />
          ) : (
            <TextInput label="Default" flex={1} {...draft.text(`parameters.${index}.text`)} />
          )}
          <IconButton
            icon={IconTrash}
            label="Remove parameter"
            mt={LABEL_HEIGHT}
            onClick={() => draft.set("parameters", without(rows, index))}
          />
        </Group>
      ))}
      <Text size="xs" c="dimmed">
        SQL reads a parameter as <Code>:name</Code>, and a procedure gets the one of the same name. A run can set other
        values.
      </Text>
    </Section>
  );
}

function Dependencies({ process, draft }: Omit<SettingsProps, "id">): ReactNode {
  const rows = draft.value.depends_on;
  const add = (): void => draft.set("depends_on", [...rows, { process: "", within: null }]);
  return (
    <Section title="Dependencies" actions={<AddButton onClick={add}>Add dependency</AddButton>}>
      {rows.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a new row has no process yet
        <Group key={index} role="group" aria-label={`Dependency ${index + 1}`} align="start" gap="sm" wrap="nowrap">
          <ProcessSelect
            except={process}
            flex={1}
            {...draft.choice(`depends_on.${index}.process`)}
            value={row.process || null}
          />
          <TextInput
            label="Succeeded within"
            placeholder="Any time; or 24h, 7d"
            flex={1}
            {...draft.optionalText(`depends_on.${index}.within`)}
          />
          <IconButton
            icon={IconTrash}
            label="Remove dependency"
            mt={LABEL_HEIGHT}
            onClick={() => draft.set("depends_on", without(rows, index))}
          />
        </Group>
      ))}
      <Text size="xs" c="dimmed">
        It refuses to start until the last run of each of these has succeeded. To start another process, add a Process
        step instead.
      </Text>
    </Section>
  );
}

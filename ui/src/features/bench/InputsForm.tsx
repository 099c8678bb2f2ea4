import { Button, Group, SimpleGrid, TagsInput, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type Process, type Step, useOperation } from "@/api";
import { Pane, SqlEditor } from "@/components";
import { useCompletion, useTables } from "../processes/forms/useCompletion";
import classes from "./bench.module.css";
import type { Inputs } from "./cases";

const SUGGESTIONS_SHOWN = 4;

interface InputsProps {
  connection: string | null;
  inputs: Inputs;
  onChange: (changed: Partial<Inputs>) => void;
}

interface InputsFormProps extends InputsProps {
  process: Process;
  errorAt: (path: string) => string | undefined;
}

export function InputsForm({ process, connection, inputs, onChange, errorAt }: InputsFormProps): ReactNode {
  const completion = useCompletion(connection, `${inputs.setup} ${inputs.query}`);
  const parameters = Object.entries({ ...inputs.parameters, ...process.parameters }).map(([name]) => {
    const standard = process.parameters[name];
    const set = (text: string): void => {
      const { [name]: _old, ...others } = inputs.parameters;
      onChange({ parameters: text === String(standard) ? others : { ...others, [name]: text } });
    };
    return (
      <TextInput
        key={name}
        label={name}
        value={String(inputs.parameters[name] ?? standard)}
        error={errorAt(`set.${name}`)}
        onChange={(event) => set(event.currentTarget.value)}
      />
    );
  });
  return (
    <Pane>
      {parameters.length > 0 && <SimpleGrid cols={2}>{parameters}</SimpleGrid>}
      <SqlEditor
        label="Set-up SQL"
        description="Runs first, to arrange the data, and is rolled back with the step"
        height="max(130px, 22vh)"
        {...completion}
        value={inputs.setup ?? ""}
        error={errorAt("setup")}
        onChange={(sql) => onChange({ setup: sql || null })}
      />
      <SqlEditor
        label="Query afterwards"
        description="Sees the step's changes before they are rolled back"
        height="max(90px, 14vh)"
        {...completion}
        value={inputs.query ?? ""}
        onChange={(sql) => onChange({ query: sql || null })}
      />
    </Pane>
  );
}

/** Tables are offered and never watched unasked: watching copies the whole table. */
export function WatchInput({ step, connection, inputs, onChange }: InputsProps & { step: Step }): ReactNode {
  const [settled] = useDebouncedValue(step, 500);
  const question = connection ? { connection, step: settled } : undefined;
  const written = useOperation("suggest_watched_tables", question, { live: false, keepPrevious: true }).data ?? [];
  const suggestions = written.filter((table) => !inputs.watch.includes(table)).slice(0, SUGGESTIONS_SHOWN);
  return (
    <Group gap="xs" className={classes.strip}>
      <Text c="dimmed">Watch</Text>
      <TagsInput
        aria-label="Watched tables"
        placeholder={inputs.watch.length === 0 ? "Tables to compare" : undefined}
        flex={1}
        miw={170}
        limit={100}
        data={useTables(connection) ?? []}
        value={inputs.watch}
        onChange={(watch) => onChange({ watch })}
      />
      {suggestions.map((table) => (
        <Button
          key={table}
          size="xs"
          variant="default"
          aria-label={`Watch ${table}`}
          leftSection={<IconPlus size={14} />}
          onClick={() => onChange({ watch: [...inputs.watch, table] })}
        >
          {table}
        </Button>
      ))}
    </Group>
  );
}

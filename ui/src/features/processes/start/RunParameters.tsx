import { Button, Group, Select, Stack, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Problem, Process, StartRun } from "@/api";
import { IconButton } from "@/components";
import { parameterKey } from "../forms/arguments";

export interface Override {
  name: string;
  text: string;
  /** It is a parameter of the process, and not only of a procedure or a nested process. */
  isDeclared: boolean;
}

export function toOverrides(set: StartRun["set"], process: Process): Override[] {
  return Object.entries(set).map(([name, text]) => {
    const declared = Object.keys(process.parameters).find((own) => parameterKey(own) === parameterKey(name));
    return { name: declared ?? name, text, isDeclared: declared !== undefined };
  });
}

interface RunParametersProps {
  process: Process;
  /** What was set for the run that is resumed. */
  inherited: Override[];
  overrides: Override[];
  onChange: (overrides: Override[]) => void;
  problems: Problem[];
}

/** Only what is changed here is sent: a value that is set for a run also beats a procedure's saved value. */
export function RunParameters({ process, inherited, overrides, onChange, problems }: RunParametersProps): ReactNode {
  const errorOf = (name: string): string | undefined => problems.find(({ path }) => path === `set.${name}`)?.message;
  const others = (override: Override | undefined): Override[] => overrides.filter((one) => one !== override);
  const replace = (old: Override, changed: Partial<Override>): void =>
    onChange(overrides.map((one) => (one === old ? { ...old, ...changed } : one)));

  const declared = Object.entries(process.parameters).map(([name, standard]) => {
    const override = overrides.find((one) => one.isDeclared && one.name === name);
    const unchanged = inherited.find((one) => one.name === name)?.text ?? String(standard);
    const value = override?.text ?? unchanged;
    const set = (text: string): void =>
      onChange([...others(override), ...(text === unchanged ? [] : [{ name, text, isDeclared: true }])]);
    const description =
      value === String(standard) ? undefined : `The default is ${standard === "" ? "empty" : standard}`;
    const shared = { label: name, value, description, error: errorOf(name) };
    return typeof standard === "boolean" ? (
      <Select key={name} {...shared} data={["true", "false"]} onChange={(text) => set(text ?? unchanged)} />
    ) : (
      <TextInput key={name} {...shared} onChange={(event) => set(event.currentTarget.value)} />
    );
  });

  const undeclared = overrides
    .filter(({ isDeclared }) => !isDeclared)
    .map((override, index) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: its name changes as it is typed
      <Group key={index} gap="xs" align="start" wrap="nowrap">
        <TextInput
          aria-label="Parameter"
          placeholder="Parameter"
          flex={1}
          value={override.name}
          onChange={(event) => replace(override, { name: event.currentTarget.value.trim() })}
        />
        <TextInput
          aria-label="Value"
          placeholder="Value"
          flex={1}
          value={override.text}
          error={errorOf(override.name)}
          onChange={(event) => replace(override, { text: event.currentTarget.value })}
        />
        <IconButton icon={IconTrash} label="Remove value" onClick={() => onChange(others(override))} />
      </Group>
    ));

  const takesOthers = process.step.some(({ kind }) => kind === "procedure" || kind === "process");
  if (declared.length + undeclared.length === 0 && !takesOthers) return null;
  return (
    <Stack gap="sm">
      {declared}
      {undeclared}
      {takesOthers && (
        <Button
          size="xs"
          variant="default"
          style={{ alignSelf: "start" }}
          leftSection={<IconPlus size={14} />}
          onClick={() => onChange([...overrides, { name: "", text: "", isDeclared: false }])}
        >
          Set a parameter of a procedure or nested process
        </Button>
      )}
    </Stack>
  );
}

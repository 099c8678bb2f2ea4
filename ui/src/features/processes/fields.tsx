// Inputs that a process and its steps share.
import { Checkbox, Group, Select, type SelectProps } from "@mantine/core";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { links } from "@/app/location";
import { ENVIRONMENTS, TextLink } from "@/components";

export function ConnectionSelect(props: SelectProps): ReactNode {
  const names = useOperation("list_connections", null).data?.map(({ connection }) => connection.name);
  const advice = (
    <>
      There is none yet.{" "}
      <TextLink target={links.settings("connections")} underline="always">
        Add a connection
      </TextLink>
    </>
  );
  return (
    <Select
      label="Connection"
      data={names ?? []}
      clearable
      clearButtonProps={{ "aria-label": "Clear the connection" }}
      {...props}
      description={names?.length === 0 ? advice : props.description}
    />
  );
}

/** Picks any process but `except`. */
export function ProcessSelect({ except, ...props }: SelectProps & { except: string }): ReactNode {
  const names = useOperation("list_processes", null).data?.map(({ name }) => name) ?? [];
  return (
    <Select
      label="Process"
      placeholder="Pick a process"
      nothingFoundMessage="No other process matches"
      searchable
      limit={200}
      data={names.filter((name) => name !== except)}
      {...props}
    />
  );
}

interface EnvironmentsProps {
  value: string[];
  onChange: (value: string[]) => void;
  error: string | undefined;
  description: string;
}

export function EnvironmentChecks({ onChange, ...props }: EnvironmentsProps): ReactNode {
  const inOrder = (chosen: string[]): string[] => Object.keys(ENVIRONMENTS).filter((code) => chosen.includes(code));
  return (
    <Checkbox.Group label="Environments" {...props} onChange={(chosen) => onChange(inOrder(chosen))}>
      <Group gap="lg" my={6}>
        {Object.entries(ENVIRONMENTS).map(([code, { label }]) => (
          <Checkbox key={code} value={code} label={label} />
        ))}
      </Group>
    </Checkbox.Group>
  );
}

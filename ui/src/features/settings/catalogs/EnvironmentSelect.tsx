import { Select, type SelectProps } from "@mantine/core";
import type { ReactNode } from "react";
import { ENVIRONMENTS, type Environment } from "@/components";

const CHOICES = Object.entries(ENVIRONMENTS).map(([value, { label }]) => ({ value, label }));

export const ENVIRONMENT_EFFECT = "Only production mails the real recipients, and it asks before each run.";

type Props = Pick<SelectProps, "label" | "aria-label" | "description" | "w" | "disabled"> & {
  value: Environment;
  onChange: (environment: Environment) => void;
};

export function EnvironmentSelect({ onChange, ...props }: Props): ReactNode {
  return <Select<string> data={CHOICES} {...props} onChange={(chosen) => onChange(chosen as Environment)} />;
}

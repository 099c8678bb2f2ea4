import { Badge } from "@mantine/core";
import { createContext, type ReactNode, use } from "react";
import type { Tone } from "@/theme/colors";

export const ENVIRONMENTS = {
  development: { label: "Development", tone: "green" },
  staging: { label: "Staging", tone: "blue" },
  uat: { label: "UAT", tone: "yellow" },
  production: { label: "Production", tone: "red" },
} satisfies Record<string, { label: string; tone: Tone }>;

export type Environment = keyof typeof ENVIRONMENTS;

// Where it is not known, asking too often is the safe mistake.
export const EnvironmentContext = createContext<Environment>("production");

export function useEnvironment(): Environment {
  return use(EnvironmentContext);
}

export function EnvironmentBadge({ environment }: { environment: Environment }): ReactNode {
  const { label, tone } = ENVIRONMENTS[environment];
  return (
    <Badge color={tone} variant={environment === "production" ? "filled" : "light"} flex="none">
      {label}
    </Badge>
  );
}

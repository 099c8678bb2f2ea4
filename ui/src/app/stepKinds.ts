// The kinds of step that the window can edit. Any features/*/stepKinds.ts adds its own.
import type { Icon } from "@tabler/icons-react";
import type { ComponentType } from "react";
import type { Step } from "@/api/bindings";

export type StepOf<Kind extends Step["kind"]> = Extract<Step, { kind: Kind }>;

/** The form for one kind's own settings. The process editor and the test bench both show it. */
export interface StepFormProps<Edited extends Step = Step> {
  step: Edited;
  onChange: (step: Edited) => void;
  /** The engine's complaint about a field, by its path within the step, such as "sql". */
  errorAt: (path: string) => string | undefined;
  /** The connection that the step runs on: its own, or its process's. */
  connection: string | null;
  process: string;
}

export interface StepKind {
  kind: Step["kind"];
  label: string;
  /** One line, for the "Add step" menu. */
  description: string;
  icon: Icon;
  order: number;
  needsConnection: boolean;
  /** It commits each file or table by itself, so the choice of one transaction does not apply. */
  commitsInPieces?: boolean;
  Form: ComponentType<StepFormProps>;
}

/** `Form` should be lazy. It is only ever given steps of its own kind. */
export function stepKind<Kind extends Step["kind"]>(
  entry: Omit<StepKind, "kind" | "Form"> & { kind: Kind; Form: ComponentType<StepFormProps<StepOf<Kind>>> },
): StepKind {
  return entry as unknown as StepKind;
}

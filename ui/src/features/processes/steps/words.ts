import type { StepKind } from "@/app/stepKinds";
import { STEP_KINDS } from "@/app/stepRegistry";

export const kindOf = (kind: string | null): StepKind | undefined => STEP_KINDS.find((one) => one.kind === kind);

/** A name may be blank while it is typed. */
export const labelOf = ({ name }: { name: string }, position: number): string => name || `Step ${position + 1}`;

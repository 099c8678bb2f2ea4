import type { StepKind } from "./stepKinds";

const modules = import.meta.glob<StepKind[]>("../features/*/stepKinds.ts", { eager: true, import: "stepKinds" });

export const STEP_KINDS: StepKind[] = Object.values(modules)
  .flat()
  .sort((a, b) => a.order - b.order);

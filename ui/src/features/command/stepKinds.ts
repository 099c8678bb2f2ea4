import { IconTerminal2 } from "@tabler/icons-react";
import { type StepKind, stepKind } from "@/app/stepKinds";
import { lazy } from "@/components/lazy";

export const stepKinds: StepKind[] = [
  stepKind({
    kind: "command",
    label: "Command",
    description: "Runs a program, such as dtexec or PowerShell",
    icon: IconTerminal2,
    order: 90,
    needsConnection: false,
    Form: lazy(() => import("./CommandForm")),
  }),
];

import { IconChecklist, IconCode, IconFunction, IconSitemap } from "@tabler/icons-react";
import { type StepKind, stepKind } from "@/app/stepKinds";
import { lazy } from "@/components/lazy";

export const stepKinds: StepKind[] = [
  stepKind({
    kind: "sql",
    label: "SQL",
    description: "Runs one or more statements",
    icon: IconCode,
    order: 10,
    needsConnection: true,
    Form: lazy(() => import("./forms/SqlForm")),
  }),
  stepKind({
    kind: "procedure",
    label: "Procedure",
    description: "Calls a stored procedure and saves its outputs",
    icon: IconFunction,
    order: 20,
    needsConnection: true,
    Form: lazy(() => import("./forms/ProcedureForm")),
  }),
  stepKind({
    kind: "check",
    label: "Check",
    description: "Looks for rows that break a rule",
    icon: IconChecklist,
    order: 30,
    needsConnection: true,
    Form: lazy(() => import("./forms/CheckForm")),
  }),
  stepKind({
    kind: "process",
    label: "Process",
    description: "Runs another process",
    icon: IconSitemap,
    order: 90,
    needsConnection: false,
    Form: lazy(() => import("./forms/NestedForm")),
  }),
];

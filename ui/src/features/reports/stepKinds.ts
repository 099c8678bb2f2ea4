import { IconFileSpreadsheet } from "@tabler/icons-react";
import { type StepKind, stepKind } from "@/app/stepKinds";
import { lazy } from "@/components/lazy";

export const stepKinds: StepKind[] = [
  stepKind({
    kind: "report",
    label: "Report",
    description: "Builds a report, archives the last one and sends it",
    icon: IconFileSpreadsheet,
    order: 80,
    needsConnection: false,
    Form: lazy(() => import("./ReportStepForm")),
  }),
];

import { IconFileImport } from "@tabler/icons-react";
import { type StepKind, stepKind } from "@/app/stepKinds";
import { lazy } from "@/components/lazy";

export const stepKinds: StepKind[] = [
  stepKind({
    kind: "file",
    label: "File",
    description: "Loads CSV files or workbooks into a table, each once",
    icon: IconFileImport,
    order: 40,
    needsConnection: true,
    commitsInPieces: true,
    Form: lazy(() => import("./FileForm")),
  }),
];

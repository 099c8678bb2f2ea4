import { IconArrowMerge, IconCopy } from "@tabler/icons-react";
import { type StepKind, stepKind } from "@/app/stepKinds";
import { lazy } from "@/components/lazy";

export const stepKinds: StepKind[] = [
  stepKind({
    kind: "mirror",
    label: "Mirror",
    description: "Copies tables from another database into staging",
    icon: IconCopy,
    order: 50,
    needsConnection: true,
    commitsInPieces: true,
    Form: lazy(() => import("./MirrorForm")),
  }),
  stepKind({
    kind: "merge",
    label: "Merge",
    description: "Inserts, updates and deletes a table's rows by key",
    icon: IconArrowMerge,
    order: 60,
    needsConnection: true,
    commitsInPieces: true,
    Form: lazy(() => import("./MergeForm")),
  }),
];

import { IconFileDiff } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { EmptyState } from "@/components";
import { AuditList } from "./AuditList";

export default function ProcessTab({ process }: { process: string }): ReactNode {
  const [selected, select] = useState<number | null>(null);
  return (
    <AuditList
      filter={{ kind: "process", name: process, search: "", with: null }}
      selected={selected}
      onSelect={select}
      empty={
        <EmptyState icon={IconFileDiff} title="No changes recorded">
          The next save is listed here, with who made it.
        </EmptyState>
      }
    />
  );
}

import { type ReactNode, useEffect, useState } from "react";
import { useOperation } from "@/api";
import { DataTable, Section } from "@/components";
import { COLUMNS } from "./columns";
import { FileDetails } from "./FileDetails";
import { useFiles } from "./useFiles";

const PROGRESS_MS = 1000;

export default function RunFiles({ run }: { run: number }): ReactNode {
  const [opened, setOpened] = useState<number>();
  const files = useFiles({ run });
  const { refetch } = files;
  const isRunning = useOperation("get_run", run).data?.status === "running";
  // Progress within a file is no change that the pulse reports.
  useEffect(() => {
    if (!isRunning) return;
    const timer = setInterval(() => void refetch({ cancelRefetch: false }), PROGRESS_MS);
    return () => clearInterval(timer);
  }, [isRunning, refetch]);
  if (!files.data?.length) return null;
  const file = files.data.find(({ id }) => id === opened);
  return (
    <Section title="Files" flush>
      <DataTable
        label="Files of this run"
        columns={[COLUMNS.status, COLUMNS.name, COLUMNS.type, COLUMNS.loaded, COLUMNS.rejected, COLUMNS.note]}
        rows={files.data}
        rowKey={({ id }) => id}
        onOpen={({ id }) => setOpened(id)}
        paging={files}
        maxHeight={240}
        empty={null}
      />
      {file && <FileDetails file={file} onClose={() => setOpened(undefined)} />}
    </Section>
  );
}

import { Progress } from "@mantine/core";
import type { ReactNode } from "react";
import type { FileLoad, FileStatus } from "@/api";
import { type Column, formatCount, formatNumber, type Status, StatusBadge, Time } from "@/components";
import classes from "./files.module.css";

const LOOKS: Record<FileStatus, [Status, string]> = {
  loading: ["running", "Loading"],
  loaded: ["success", "Loaded"],
  repeat: ["skipped", "Repeat"],
  failed: ["failed", "Failed"],
  stopped: ["cancelled", "Stopped"],
};

export function FileStatusBadge({ file, plain }: { file: FileLoad; plain?: boolean }): ReactNode {
  const [status, label] = file.rejected > 0 ? (["warning", "Partly loaded"] as const) : LOOKS[file.status];
  return <StatusBadge status={status} label={label} plain={plain} />;
}

function note(file: FileLoad): ReactNode {
  if (file.status !== "loading") return file.message;
  return (
    <span className={classes.progress}>
      <Progress aria-label={`Progress of ${file.name}`} color="blue" value={file.percent} />
      {file.percent}%, {formatCount(file.read, "row")}
    </span>
  );
}

const count = (key: "loaded" | "rejected", header: string): Column<FileLoad> => ({
  id: key,
  header,
  width: 88,
  align: "right",
  cell: (file) => formatNumber(file.status === "loaded" ? file[key] : null),
});

export const COLUMNS = {
  status: { id: "status", header: "Status", width: 144, cell: (file) => <FileStatusBadge file={file} plain /> },
  name: { id: "name", header: "File", cell: (file) => file.name },
  type: { id: "type", header: "Type", width: 120, cell: (file) => file.file_type },
  started: { id: "started", header: "Started", width: 124, cell: (file) => <Time value={file.started} /> },
  loaded: count("loaded", "Loaded"),
  rejected: count("rejected", "Rejected"),
  note: { id: "note", header: "Note", cell: note },
} satisfies Record<string, Column<FileLoad>>;

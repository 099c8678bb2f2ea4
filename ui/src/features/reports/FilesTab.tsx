import { Badge } from "@mantine/core";
import { IconCopy, IconFileSpreadsheet } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type ReportFile, usePages } from "@/api";
import {
  type Column,
  DataTable,
  EmptyState,
  formatNumber,
  IconButton,
  Loaded,
  notifyError,
  notifySuccess,
  Time,
} from "@/components";
import { firstPage, nextPage } from "./paging";

const nameOf = (path: string): string => path.split(/[\\/]/).at(-1) ?? path;

const formatSize = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${formatNumber(Math.round(bytes / 1e5) / 10)} MB`;

async function copy(path: string): Promise<void> {
  await navigator.clipboard.writeText(path);
  notifySuccess(`Copied ${path}`);
}

const COLUMNS: Column<ReportFile>[] = [
  {
    id: "file",
    header: "File",
    cell: ({ path, archived }) => (
      <span title={path}>
        {nameOf(path)} {!archived && <Badge ml={6}>Newest</Badge>}
      </span>
    ),
  },
  { id: "written", header: "Written", width: 170, cell: ({ written }) => <Time format="second" value={written} /> },
  { id: "rows", header: "Rows", width: 110, align: "right", cell: ({ rows }) => formatNumber(rows) },
  { id: "size", header: "Size", width: 110, align: "right", cell: ({ bytes }) => formatSize(bytes) },
  {
    id: "copy",
    header: "Path",
    width: 70,
    cell: ({ path }) => (
      <IconButton
        icon={IconCopy}
        label={`Copy the path of ${nameOf(path)}`}
        size={24}
        onClick={() => copy(path).catch(notifyError)}
      />
    ),
  },
];

export function FilesTab({ code }: { code: string }): ReactNode {
  const files = usePages("list_report_files", firstPage(code), { rows: (page) => page, next: nextPage });
  return (
    <Loaded query={files}>
      {(rows) => (
        <DataTable
          label="Files"
          columns={COLUMNS}
          rows={rows}
          rowKey={({ id }) => id}
          paging={files}
          empty={
            <EmptyState icon={IconFileSpreadsheet} title="No files yet">
              Run the report. Each file that it writes is listed here until its time is up.
            </EmptyState>
          }
        />
      )}
    </Loaded>
  );
}

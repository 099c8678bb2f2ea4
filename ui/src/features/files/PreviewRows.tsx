import type { ReactNode } from "react";
import type { FilePreview, PreviewRow } from "@/api";
import { type Column, DataTable, StatusIcon } from "@/components";
import grid from "@/components/ResultGrid.module.css";
import classes from "./files.module.css";

const CHARACTER_WIDTH = 7.3;
const SHOWN_CHARACTERS = 32;

/** The file's rows as the table would get them. */
export function PreviewRows({ preview: { columns, rows } }: { preview: FilePreview }): ReactNode {
  const line: Column<PreviewRow> = {
    id: "line",
    header: "Line",
    width: 76,
    cell: ({ line, problem }) => (
      <span className={classes.line} title={problem ?? undefined}>
        {line}
        {problem && <StatusIcon status="failed" size={14} />}
      </span>
    ),
  };
  const values = columns.map(({ name }, position): Column<PreviewRow> => {
    const characters = Math.max(5, name.length, ...rows.map((row) => row.cells[position]?.value?.length ?? 0));
    return {
      id: String(position),
      header: name || "(no name)",
      width: Math.ceil(Math.min(characters, SHOWN_CHARACTERS) * CHARACTER_WIDTH) + 26,
      cell: ({ cells }) => {
        const { value, problem } = cells[position] ?? {};
        if (value == null) return <span className={grid.null}>NULL</span>;
        return (
          <span className={`${grid.value} ${problem ? classes.misfit : ""}`} title={problem ?? undefined}>
            {value.replace(/\r?\n/g, "↵") || (problem && "empty")}
          </span>
        );
      },
    };
  });
  return (
    <div className={classes.frame}>
      <DataTable
        label="Rows of the sample"
        columns={[line, ...values, { id: "filler", header: null, cell: () => null }]}
        rows={rows}
        rowKey={(row) => row.line}
        rowHeight={26}
        maxHeight={214}
        empty={null}
      />
    </div>
  );
}

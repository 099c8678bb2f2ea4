import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ChangedRows, Grid, TableChanges } from "@/api";
import { formatCount, formatNumber, Notice, ResultGrid, Section } from "@/components";
import classes from "../bench.module.css";

const shownOf = (shown: number, total: number): string =>
  shown < total ? `The first ${formatNumber(shown)} of ${formatCount(total, "row")}` : formatCount(total, "row");

export function ResultSection({ title, grid }: { title: string; grid: Grid }): ReactNode {
  return (
    <Section title={title} description={formatCount(grid.total_rows, "row")} flush>
      {grid.rows.length < grid.total_rows && (
        <Notice banner tone="yellow">
          Only the first {formatNumber(grid.rows.length)} rows are shown.
        </Notice>
      )}
      <ResultGrid label={title} columns={grid.columns} rows={grid.rows} maxHeight={380} />
    </Section>
  );
}

export const changeCount = ({ inserted, updated, deleted }: TableChanges): number =>
  inserted.count + updated.count + deleted.count;

export function ChangesSection({ changes }: { changes: TableChanges }): ReactNode {
  const { table, columns, inserted, updated, deleted, note } = changes;
  const width = columns.length;
  const caption = (verb: string, { count, rows }: ChangedRows): ReactNode => (
    <Text size="xs" className={classes.caption} data-change={verb}>
      <strong>{verb}</strong> {shownOf(rows.length, count)}
    </Text>
  );
  const plain = (verb: string, changed: ChangedRows): ReactNode =>
    changed.count > 0 && (
      <>
        {caption(verb, changed)}
        <ResultGrid label={`${verb} in ${table}`} columns={columns} rows={changed.rows} maxHeight={210} />
      </>
    );
  const pairs = updated.rows.flatMap((row) => [
    ["before", ...row.slice(0, width)],
    ["after", ...row.slice(width)],
  ]);
  const differs = (row: number, column: number): boolean =>
    column > 0 && pairs[row]?.[column] !== pairs[row ^ 1]?.[column];
  const counts = `${formatNumber(inserted.count)} inserted, ${formatNumber(updated.count)} changed, ${formatNumber(deleted.count)} deleted`;
  return (
    <Section title={table} description={changeCount(changes) === 0 ? "No row changed" : counts} flush>
      {note && <Notice banner>{note}</Notice>}
      {plain("Inserted", inserted)}
      {updated.count > 0 && (
        <>
          {caption("Changed", updated)}
          <ResultGrid
            label={`Changed in ${table}`}
            columns={["Row", ...columns]}
            rows={pairs}
            highlight={differs}
            maxHeight={270}
          />
        </>
      )}
      {plain("Deleted", deleted)}
    </Section>
  );
}

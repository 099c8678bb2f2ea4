import { Modal, Stack, Text } from "@mantine/core";
import { type ReactNode, useMemo, useState } from "react";
import { CodeBlock } from "./Code";
import { type Column, DataTable } from "./DataTable";
import classes from "./ResultGrid.module.css";

type Cells = readonly (string | null)[];

interface ResultGridProps {
  label: string;
  columns: readonly string[];
  rows: readonly Cells[];
  /** Marks cells, such as the ones a step changed. */
  highlight?: (row: number, column: number) => boolean;
  maxHeight?: number;
}

const SAMPLED_ROWS = 200;
const CHARACTER_WIDTH = 7.3;
const SHOWN_CHARACTERS = 60;
const NUMBER = /^-?\d+(\.\d+)?$/;

const NULL = <span className={classes.null}>NULL</span>;

/** Rows from a database, exactly as given. Opening a row shows its values in full. */
export function ResultGrid({ label, columns, rows, highlight, maxHeight }: ResultGridProps): ReactNode {
  const [opened, setOpened] = useState<number>();
  const indexes = useMemo(() => rows.map((_, index) => index), [rows]);
  // Names can repeat or be empty, so a column is known by its position.
  const fields = columns.map((name, position) => ({ id: String(position), name: name || "(no name)", position }));

  const valueColumns = fields.map(({ id, name, position }): Column<number> => {
    const sample = rows.slice(0, SAMPLED_ROWS).flatMap((cells) => cells[position] ?? []);
    const characters = Math.max(5, name.length, ...sample.map((text) => text.length));
    return {
      id,
      header: name,
      width: Math.ceil(Math.min(characters, SHOWN_CHARACTERS) * CHARACTER_WIDTH) + 26,
      align: sample.length > 0 && sample.every((text) => NUMBER.test(text)) ? "right" : undefined,
      cell: (row) => (
        <span className={classes.value} data-highlight={highlight?.(row, position)}>
          {/* Cut well past what the column shows, so that its ellipsis still appears. */}
          {rows[row]?.[position]?.slice(0, SHOWN_CHARACTERS * 4).replace(/\r?\n/g, "↵") ?? NULL}
        </span>
      ),
    };
  });
  const rowNumber: Column<number> = {
    id: "number",
    header: "#",
    width: 44 + String(rows.length).length * 8,
    cell: (row) => <span className={classes.number}>{row + 1}</span>,
  };
  const filler: Column<number> = { id: "filler", header: null, cell: () => null };
  const cells = opened === undefined ? undefined : rows[opened];

  return (
    <>
      <DataTable
        label={label}
        columns={[rowNumber, ...valueColumns, filler]}
        rows={indexes}
        rowKey={(row) => row}
        rowHeight={26}
        maxHeight={maxHeight}
        onOpen={setOpened}
        empty={
          <Text c="dimmed" p="md">
            No rows. Columns: {columns.join(", ")}
          </Text>
        }
      />
      <Modal opened={cells !== undefined} onClose={() => setOpened(undefined)} title="Row" size="lg">
        <Stack gap="sm">
          {cells &&
            fields.map(({ id, name, position }) => {
              const text = cells[position];
              return (
                <div key={id}>
                  <Text size="xs" fw={500} mb={3}>
                    {name}
                  </Text>
                  {text == null ? NULL : <CodeBlock label={name} text={text} />}
                </div>
              );
            })}
        </Stack>
      </Modal>
    </>
  );
}

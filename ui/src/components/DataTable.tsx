import { UnstyledButton } from "@mantine/core";
import { IconArrowDown, IconArrowUp } from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type MouseEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import classes from "./DataTable.module.css";

export interface Column<Row> {
  id: string;
  header: ReactNode;
  cell: (row: Row) => ReactNode;
  /** In pixels. Columns without one share what is left. */
  width?: number;
  align?: "right";
  sortable?: boolean;
}

export interface Sort {
  by: string;
  descending: boolean;
}

interface DataTableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row, index: number) => string | number;
  /** Shown in place of the table when there are no rows. */
  empty: ReactNode;
  /** A click, or Enter on the row that the arrow keys reached. */
  onOpen?: (row: Row) => void;
  selectedKey?: string | number | null;
  /** The table only shows the order; the caller, or the engine, sorts. */
  sort?: Sort;
  onSort?: (sort: Sort) => void;
  /** Asked for more as the end comes near. */
  paging?: { hasNextPage: boolean; isFetching: boolean; isError: boolean; fetchNextPage: () => unknown };
  rowHeight?: number;
  /** For a table in a scrolling pane; otherwise it fills its parent. */
  maxHeight?: number;
}

const HEADER_HEIGHT = 32;
const MIN_FLEXIBLE_WIDTH = 120;
const PAGE_KEY_ROWS = 10;

function rowAfterKey(key: string, current: number, count: number): number | undefined {
  const targets: Record<string, number> = {
    ArrowDown: current + 1,
    ArrowUp: current - 1,
    PageDown: current + PAGE_KEY_ROWS,
    PageUp: current - PAGE_KEY_ROWS,
    Home: 0,
    End: count - 1,
  };
  const target = targets[key];
  return target === undefined ? undefined : Math.max(0, Math.min(count - 1, target));
}

// Menus opened from a cell are portals, whose clicks still bubble to the row.
function isOnRowItself({ target, currentTarget }: MouseEvent): boolean {
  return target instanceof Element && currentTarget.contains(target) && !target.closest("a, button, input, label");
}

/** A virtualised table of fixed-height rows. */
export function DataTable<Row>(props: DataTableProps<Row>): ReactNode {
  const { label, columns, rows, rowKey, onOpen, selectedKey, paging, rowHeight = 36, maxHeight } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [cursorAt, setCursor] = useState(0);
  const cursor = Math.min(cursorAt, rows.length - 1);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    paddingStart: HEADER_HEIGHT,
    scrollPaddingStart: HEADER_HEIGHT,
  });
  const items = virtualizer.getVirtualItems();
  const firstIndex = items[0]?.index ?? 0;
  const lastIndex = items.at(-1)?.index ?? -1;

  const wantsMore = paging?.hasNextPage && !paging.isFetching && !paging.isError && lastIndex >= rows.length - 10;
  useEffect(() => {
    if (wantsMore) paging.fetchNextPage();
  }, [wantsMore, paging]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey) return;
    const target = rowAfterKey(event.key, cursor, rows.length);
    const row = rows[cursor];
    if (target !== undefined) {
      setCursor(target);
      virtualizer.scrollToIndex(target);
    } else if (event.key === "Enter" && row !== undefined) {
      onOpen?.(row);
    } else {
      return;
    }
    event.preventDefault();
  }

  if (rows.length === 0) return props.empty;
  return (
    <div ref={scroller} className={classes.scroller} style={{ maxHeight }}>
      <table
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA allows a table to be a grid
        role="grid"
        tabIndex={0}
        aria-label={label}
        aria-rowcount={paging?.hasNextPage ? -1 : rows.length + 1}
        aria-activedescendant={cursor >= firstIndex && cursor <= lastIndex ? `${id}-${cursor}` : undefined}
        className={classes.table}
        style={{ minWidth: columns.reduce((sum, { width }) => sum + (width ?? MIN_FLEXIBLE_WIDTH), 0) }}
        data-openable={onOpen !== undefined}
        onKeyDown={onKeyDown}
      >
        <thead>
          <tr aria-rowindex={1} style={{ height: HEADER_HEIGHT }}>
            {columns.map((column) => (
              <HeaderCell key={column.id} column={column} sort={props.sort} onSort={props.onSort} />
            ))}
          </tr>
        </thead>
        <tbody>
          <Spacer height={firstIndex * rowHeight} />
          {rows.slice(firstIndex, lastIndex + 1).map((row, offset) => {
            const index = firstIndex + offset;
            const key = rowKey(row, index);
            return (
              <tr
                key={key}
                id={`${id}-${index}`}
                aria-rowindex={index + 2}
                aria-selected={selectedKey === undefined ? undefined : key === selectedKey}
                data-cursor={index === cursor}
                style={{ height: rowHeight }}
                onClick={(event) => {
                  setCursor(index);
                  if (isOnRowItself(event)) onOpen?.(row);
                }}
              >
                {columns.map((column) => {
                  const content = column.cell(row);
                  return (
                    <td
                      key={column.id}
                      data-align={column.align}
                      title={typeof content === "string" ? content : undefined}
                    >
                      {content}
                    </td>
                  );
                })}
              </tr>
            );
          })}
          <Spacer height={(rows.length - 1 - lastIndex) * rowHeight} />
        </tbody>
      </table>
    </div>
  );
}

function Spacer({ height }: { height: number }): ReactNode {
  return height > 0 && <tr aria-hidden style={{ height }} />;
}

type HeaderCellProps<Row> = { column: Column<Row> } & Pick<DataTableProps<Row>, "sort" | "onSort">;

function HeaderCell<Row>({ column, sort, onSort }: HeaderCellProps<Row>): ReactNode {
  const sorted = sort?.by === column.id ? sort : undefined;
  const Arrow = sorted?.descending ? IconArrowDown : IconArrowUp;
  return (
    <th
      scope="col"
      data-align={column.align}
      style={{ width: column.width }}
      aria-sort={sorted && (sorted.descending ? "descending" : "ascending")}
    >
      {column.sortable ? (
        <UnstyledButton
          className={classes.sort}
          onClick={() => onSort?.({ by: column.id, descending: sorted?.descending === false })}
        >
          {column.header}
          {sorted && <Arrow size={12} />}
        </UnstyledButton>
      ) : (
        column.header
      )}
    </th>
  );
}

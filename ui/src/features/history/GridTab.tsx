import { Group, Text, VisuallyHidden } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import type { CSSProperties, ReactNode } from "react";
import { type GridCell, type GridStep, type HistoryFilter, type RunGrid, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  type Column,
  DataTable,
  formatCount,
  formatDuration,
  formatNumber,
  formatTime,
  Loaded,
  STATUSES,
  StatusBadge,
  TextLink,
  Toolbar,
} from "@/components";
import { toneStyle } from "@/theme/colors";
import classes from "./grid.module.css";
import { NoRuns } from "./NoRuns";
import { runTitle } from "./words";

/** The whole run has no step. */
type Row = GridStep & { step?: string };

const DATE_EVERY = 10;
const SIGNS: Partial<Record<GridCell["status"], string>> = { failed: "×", interrupted: "×", warning: "!" };

export function GridTab({ filter }: { filter: HistoryFilter }): ReactNode {
  // Until one is chosen, the process that ran last.
  const latest = useOperation("search_runs", filter.process ? undefined : { filter, before: null, limit: 1 }, {
    live: false,
  });
  const process = filter.process ?? latest.data?.[0]?.process;
  const grid = useOperation("run_grid", process ? { ...filter, process } : undefined, { keepPrevious: true });
  if (!process) return <Loaded query={latest}>{() => <NoRuns />}</Loaded>;
  return <Loaded query={grid}>{(found) => (found.runs.length === 0 ? <NoRuns /> : <Grid grid={found} />)}</Loaded>;
}

function describe({ status, millis, written, attempts }: GridCell): string {
  const parts = [
    STATUSES[status].label,
    millis !== null && formatDuration(millis),
    written !== null && `${formatCount(written, "row")} written`,
    attempts > 1 && `attempt ${attempts}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

const longestOf = ({ cells }: Row): number => Math.max(0, ...cells.map((cell) => cell?.millis ?? 0));

function Grid({ grid: { runs, steps, versions, has_more } }: { grid: RunGrid }): ReactNode {
  const navigate = useNavigate();
  const process = runs[0]?.process ?? "";
  const open = (run: number, step?: string): void => void navigate({ ...links.run(run), search: { step } });
  const whole = runs.map(({ status, started, ended }) => {
    const millis = ended === null ? null : Date.parse(ended) - Date.parse(started);
    return { status, millis, attempts: 1, written: null };
  });
  const rows: Row[] = [{ name: "Whole run", cells: whole }, ...steps.map((step) => ({ ...step, step: step.name }))];
  const isNewVersion = (column: number): boolean => column > 0 && versions[column] !== versions[column - 1];

  function drawCells(row: Row): ReactNode {
    const longest = longestOf(row) || 1;
    return runs.map((run, column) => {
      const cell = row.cells[column];
      const share = `${((cell?.millis ?? 0) / longest) * 100}%`;
      return (
        <span key={run.run} className={classes.slot} data-new-version={isNewVersion(column)}>
          {cell && (
            <button
              type="button"
              tabIndex={-1}
              title={`${runTitle(run)}\n${row.name}: ${describe(cell)}`}
              className={classes.cell}
              data-status={cell.status}
              data-sign={SIGNS[cell.status] ?? (cell.attempts > 1 ? cell.attempts : undefined)}
              style={{ ...toneStyle(STATUSES[cell.status].tone), "--share": share } as CSSProperties}
              onClick={() => open(run.run, row.step)}
            />
          )}
        </span>
      );
    });
  }
  const dates = runs.map(({ run, started }, column) => (
    <span key={run} className={classes.slot} aria-hidden>
      {column % DATE_EVERY === 0 && (column === 0 || runs.length - column > DATE_EVERY / 2) && (
        <span className={classes.date}>{formatTime(started, "date")}</span>
      )}
    </span>
  ));
  const failures = ({ cells }: Row): number => cells.filter((cell) => cell && SIGNS[cell.status] === "×").length;
  const columns: Column<Row>[] = [
    {
      id: "step",
      header: "Step",
      width: 170,
      cell: ({ name, step }) => (
        <Text span inherit fw={step ? 400 : 600} title={name}>
          {name}
        </Text>
      ),
    },
    {
      id: "runs",
      header: (
        <div className={classes.track}>
          <VisuallyHidden>Runs, oldest first</VisuallyHidden>
          {dates}
        </div>
      ),
      cell: (row) => <div className={classes.track}>{drawCells(row)}</div>,
    },
    {
      id: "longest",
      header: "Longest",
      width: 96,
      align: "right",
      cell: (row) => formatDuration(longestOf(row) || null),
    },
    { id: "failed", header: "Failed", width: 70, align: "right", cell: (row) => formatNumber(failures(row)) },
  ];
  const legend = (
    <Group gap="sm" wrap="nowrap">
      {(["success", "warning", "failed", "skipped"] as const).map((status) => (
        <StatusBadge key={status} plain status={status} />
      ))}
    </Group>
  );
  return (
    <>
      <Toolbar actions={legend}>
        <Text size="sm" c="dimmed">
          <TextLink fw={600} target={links.process(process)}>
            {process}
          </TextLink>
          , {has_more && "the latest "}
          {formatCount(runs.length, "run")}. Height is duration; a line marks a new definition.
        </Text>
      </Toolbar>
      <DataTable
        label="Runs by steps"
        columns={columns}
        rows={rows}
        rowKey={({ step }) => step ?? ""}
        onOpen={({ cells, step }) => {
          const last = runs.filter((_, column) => cells[column]).at(-1);
          if (last) open(last.run, step);
        }}
        empty={null}
      />
    </>
  );
}

import { VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { toneStyle } from "@/theme/colors";
import { type Column, DataTable } from "./DataTable";
import { formatDuration, formatTime, type Instant, toMillis } from "./format";
import classes from "./Gantt.module.css";
import { STATUSES, type Status, StatusIcon } from "./status";
import { useNow } from "./time";

/** An attempt of a step, or a run of a process. A pending bar is drawn hollow, for what is still to come. */
export interface GanttBar {
  id: string | number;
  status: Status;
  start: Instant;
  /** Null while it runs. */
  end: Instant | null;
  label?: string;
}

export interface GanttRow {
  id: string;
  label: string;
  status?: Status;
  bars: GanttBar[];
}

interface GanttProps<Row extends GanttRow> {
  label: string;
  /** The heading over the rows' labels, such as "Step". */
  rowHeader: string;
  rows: readonly Row[];
  /** A fixed period, labelled by the clock. Without one the axis spans the bars and shows elapsed time. */
  period?: { from: Instant; to: Instant };
  /** More columns, after the bars. */
  columns?: Column<Row>[];
  empty: ReactNode;
  selectedId?: string | null;
  onSelect?: (row: Row) => void;
  onOpenBar?: (bar: GanttBar, row: Row) => void;
  maxHeight?: number;
}

const MAX_TICKS = 7;
const DAY = 86_400_000;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720].map((minutes) => minutes * 60_000),
];

const endOf = (bar: GanttBar, now: number): number => toMillis(bar.end ?? (bar.status === "running" ? now : bar.start));

function spanOf(bars: GanttBar[], now: number): [number, number] {
  const from = bars.reduce((first, bar) => Math.min(first, toMillis(bar.start)), Infinity);
  const to = bars.reduce((last, bar) => Math.max(last, endOf(bar, now)), -Infinity);
  return bars.length === 0 ? [now, now + 1000] : [from, from + Math.max(10, (to - from) * 1.04)];
}

function ticksOf(from: number, to: number, byClock: boolean): { at: number; text: string }[] {
  const least = (to - from) / MAX_TICKS;
  const step = TICK_STEPS.find((candidate) => candidate >= least) ?? Math.ceil(least / DAY) * DAY;
  const origin = byClock ? new Date(from).setHours(0, 0, 0, 0) : from;
  const ticks = [];
  // The last stretch is left free: a label there would be cut off.
  for (let at = origin + Math.ceil((from - origin) / step) * step; at < to - least / 2; at += step) {
    const elapsed = at === from ? "0" : formatDuration(at - from);
    ticks.push({ at, text: byClock ? formatTime(at, step < DAY ? "clock" : "date") : elapsed });
  }
  return ticks;
}

export function Gantt<Row extends GanttRow>(props: GanttProps<Row>): ReactNode {
  const { rows, period, onOpenBar } = props;
  const bars = rows.flatMap((row) => row.bars);
  const live = period !== undefined || bars.some((bar) => bar.status === "running");
  const now = useNow(live ? (period ? 10_000 : 500) : null);
  const [from, to] = period ? [toMillis(period.from), toMillis(period.to)] : spanOf(bars, now);
  const ticks = ticksOf(from, to, period !== undefined);
  const percent = (at: number): number => Math.max(0, Math.min(100, ((at - from) / (to - from)) * 100));
  const left = (at: number): { left: string } => ({ left: `${percent(at)}%` });

  function drawBar(bar: GanttBar, row: Row): ReactNode {
    const [start, end] = [toMillis(bar.start), endOf(bar, now)];
    if (end < from || start > to) return null;
    const { label, tone } = STATUSES[bar.status];
    const took = bar.status !== "pending" && formatDuration(end - start);
    const title = [bar.label ?? row.label, label, formatTime(start, "second"), took].filter(Boolean).join(" · ");
    const shared = {
      title,
      className: classes.bar,
      "data-status": bar.status,
      style: { ...toneStyle(tone), ...left(start), width: `${percent(end) - percent(start)}%` },
    };
    return onOpenBar ? (
      <button key={bar.id} type="button" tabIndex={-1} {...shared} onClick={() => onOpenBar(bar, row)} />
    ) : (
      <span key={bar.id} role="img" aria-label={title} {...shared} />
    );
  }

  const labels: Column<Row> = {
    id: "label",
    header: props.rowHeader,
    width: 220,
    cell: (row) => (
      <span className={classes.label} title={row.label}>
        {row.status && <StatusIcon status={row.status} />}
        <span>{row.label}</span>
      </span>
    ),
  };
  const timeline: Column<Row> = {
    id: "timeline",
    header: (
      <div className={classes.track}>
        <VisuallyHidden>Timeline</VisuallyHidden>
        {ticks.map(({ at, text }) => (
          <span key={at} className={classes.tick} style={left(at)} aria-hidden>
            {text}
          </span>
        ))}
      </div>
    ),
    cell: (row) => (
      <div className={classes.track}>
        {ticks.map(({ at }) => (
          <span key={at} className={classes.tick} style={left(at)} />
        ))}
        {row.bars.map((bar) => drawBar(bar, row))}
        {live && now >= from && now <= to && <span className={classes.now} style={left(now)} />}
      </div>
    ),
  };

  return (
    <DataTable
      label={props.label}
      columns={[labels, timeline, ...(props.columns ?? [])]}
      rows={rows}
      rowKey={(row) => row.id}
      rowHeight={30}
      empty={props.empty}
      selectedKey={props.selectedId}
      onOpen={props.onSelect}
      maxHeight={props.maxHeight}
    />
  );
}

import type { MeasuredRun, RunSummary, Unusual } from "@/api";
import { formatCount, formatDuration, formatNumber, formatTime, STATUSES } from "@/components";

export const MARKS: Record<Unusual, string> = {
  slow: "Slow",
  fast: "Fast",
  many_rows: "Many rows",
  few_rows: "Few rows",
};

export function explainMarks(run: MeasuredRun): string {
  const explain = (mark: Unusual): string =>
    mark === "slow" || mark === "fast"
      ? `Took ${formatDuration(run.millis)}, usually ${formatDuration(run.usual_millis?.median)}`
      : `Wrote ${formatCount(run.written ?? 0, "row")}, usually ${formatNumber(run.usual_written?.median)}`;
  return run.unusual.map(explain).join(". ");
}

/** On one line, with a full stop wherever the error began a new one. */
export function problemOf({ error_step, error_message }: RunSummary): string {
  const message = error_message?.replace(/\.?\n\s*/g, ". ").replace(/`([^`]*)`/g, "“$1”");
  return [error_step, message].filter(Boolean).join(": ");
}

export function runTitle({ run, origin, status, started }: RunSummary): string {
  return `${origin === "sample" ? "Sample run" : "Run"} ${run} · ${STATUSES[status].label} · ${formatTime(started)}`;
}

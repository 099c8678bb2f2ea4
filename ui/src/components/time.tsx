import { type ReactNode, useEffect, useReducer } from "react";
import { formatDuration, formatRelative, formatTime, type Instant, type TimeFormat, toMillis, UNKNOWN } from "./format";

/** The time now, rendering again every `interval` milliseconds unless that is null. */
export function useNow(interval: number | null): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    if (interval === null) return;
    const timer = setInterval(tick, interval);
    return () => clearInterval(timer);
  }, [interval]);
  return Date.now();
}

interface TimeProps {
  value: Instant | null | undefined;
  format?: TimeFormat;
  relative?: boolean;
}

/** A local time, with the full date and zone on hover. */
export function Time({ value, format, relative = false }: TimeProps): ReactNode {
  const now = useNow(relative ? 15_000 : null);
  if (value == null) return UNKNOWN;
  return (
    <time dateTime={new Date(value).toISOString()} title={formatTime(value, "full")}>
      {relative ? formatRelative(value, now) : formatTime(value, format)}
    </time>
  );
}

interface DurationProps {
  start: Instant | null | undefined;
  end: Instant | null | undefined;
}

/** How long something took. With a start and no end, it ticks. */
export function Duration({ start, end }: DurationProps): ReactNode {
  const now = useNow(start != null && end == null ? 1000 : null);
  if (start == null) return UNKNOWN;
  const millis = toMillis(end ?? now) - toMillis(start);
  return <time>{formatDuration(end == null ? Math.max(1000, millis - (millis % 1000)) : millis)}</time>;
}

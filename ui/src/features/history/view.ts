// History's filters, as they stand in the address and as the engine takes them.
import type { HistoryFilter } from "@/api";
import { formatTime, type Status } from "@/components";

const HOUR = 3_600_000;
const MINUTE = 60_000;

export const STATUS_GROUPS = {
  unfinished: { label: "Failed or stopped", statuses: ["failed", "interrupted", "cancelled"] },
  failed: { label: "Failed", statuses: ["failed"] },
  interrupted: { label: "Interrupted", statuses: ["interrupted"] },
  cancelled: { label: "Cancelled", statuses: ["cancelled"] },
  warning: { label: "Warning", statuses: ["warning"] },
  succeeded: { label: "Success or no work", statuses: ["success", "no_work"] },
  success: { label: "Success", statuses: ["success"] },
  no_work: { label: "No work", statuses: ["no_work"] },
  running: { label: "Running", statuses: ["running"] },
} as const satisfies Record<string, { label: string; statuses: Status[] }>;

export type StatusGroup = keyof typeof STATUS_GROUPS;

export const DEFAULT_PERIOD = "30d";
export const PERIODS = [
  { value: "24h", label: "Last 24 hours" },
  ...[7, 30, 90, 365].map((days) => ({ value: `${days}d`, label: `Last ${days} days` })),
];

export interface Choices {
  process?: string;
  status?: string;
  /** One of `PERIODS`, or a local day as 2027-01-31. */
  period?: string;
  search?: string;
}

export interface View {
  filter: HistoryFilter;
  /** When each bar of a chart begins. */
  starts: string[];
}

/** Local midnight, if the period is one day. */
export function dayOf(period: string | undefined): Date | undefined {
  const day = /^\d{4}-\d\d-\d\d$/.test(period ?? "") ? new Date(`${period}T00:00`) : undefined;
  return day && !Number.isNaN(day.getTime()) ? day : undefined;
}

export function periodOf(instant: string): string {
  const date = new Date(instant);
  return new Date(date.getTime() - date.getTimezoneOffset() * MINUTE).toISOString().slice(0, 10);
}

/** By the calendar, since a day on which the clocks change has 23 or 25 hours. */
const midnight = (date: Date, days: number): number =>
  new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime();
const hours = (from: number, to: number): number[] =>
  Array.from({ length: Math.ceil((to - from) / HOUR) }, (_, hour) => from + hour * HOUR);

function span(period: string | undefined, now: number): { starts: number[]; to?: number } {
  const day = dayOf(period);
  if (day) return { starts: hours(midnight(day, 0), midnight(day, 1)), to: midnight(day, 1) };
  if (period === "24h") {
    const minute = now - (now % MINUTE);
    return { starts: hours(minute - 24 * HOUR, minute) };
  }
  const days = Number.parseInt(PERIODS.find(({ value }) => value === period)?.value ?? DEFAULT_PERIOD, 10);
  return { starts: Array.from({ length: days }, (_, index) => midnight(new Date(now), index + 1 - days)) };
}

export function filterOf({ process, status, period, search }: Choices, now: number): View {
  const { starts, to } = span(period, now);
  const times = starts.map((start) => new Date(start).toISOString());
  const group = Object.entries(STATUS_GROUPS).find(([name]) => name === status)?.[1];
  const filter = {
    process: process ?? null,
    statuses: [...(group?.statuses ?? [])],
    from: times[0] ?? null,
    to: to === undefined ? null : new Date(to).toISOString(),
    search: search ?? "",
  };
  return { filter, starts: times };
}

export const isHourly = ({ starts: [first, second] }: View): boolean =>
  Date.parse(second ?? "") - Date.parse(first ?? "") === HOUR;

const shortDay = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export function bucketLabels(view: View): string[] {
  return view.starts.map((start) => (isHourly(view) ? formatTime(start, "clock") : shortDay.format(new Date(start))));
}

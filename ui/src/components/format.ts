const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export const UNKNOWN = "–";

/** RFC 3339 text, or milliseconds since 1970. */
export type Instant = string | number;

export const toMillis = (instant: Instant): number => new Date(instant).getTime();

const numbers = new Intl.NumberFormat();

export function formatNumber(value: number | null | undefined): string {
  return value == null ? UNKNOWN : numbers.format(value);
}

/** "1 step", "1,200 rows". */
export function formatCount(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

/** "340 ms", "4.2 s", "1 min 12 s", "2 h 5 min". */
export function formatDuration(millis: number | null | undefined): string {
  if (millis == null) return UNKNOWN;
  const total = Math.max(0, Math.round(millis));
  const pair = (large: number, largeName: string, small: number, smallName: string): string => {
    const rest = Math.floor((total % large) / small);
    return `${Math.floor(total / large)} ${largeName}${rest > 0 ? ` ${rest} ${smallName}` : ""}`;
  };
  if (total < SECOND) return `${total} ms`;
  if (total < 10 * SECOND) return `${Math.floor(total / 100) / 10} s`;
  if (total < MINUTE) return `${Math.floor(total / SECOND)} s`;
  if (total < HOUR) return pair(MINUTE, "min", SECOND, "s");
  if (total < DAY) return pair(HOUR, "h", MINUTE, "min");
  return pair(DAY, "d", HOUR, "h");
}

const day = { month: "short", day: "numeric" } as const;
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const seconds = { ...clock, second: "2-digit" } as const;
const timeFormats = {
  minute: new Intl.DateTimeFormat(undefined, { ...day, ...clock }),
  second: new Intl.DateTimeFormat(undefined, { ...day, ...seconds }),
  date: new Intl.DateTimeFormat(undefined, { ...day, year: "numeric" }),
  clock: new Intl.DateTimeFormat(undefined, clock),
  clockSecond: new Intl.DateTimeFormat(undefined, seconds),
  withYear: new Intl.DateTimeFormat(undefined, { ...day, ...clock, year: "numeric" }),
  full: new Intl.DateTimeFormat(undefined, {
    ...day,
    ...seconds,
    weekday: "short",
    year: "numeric",
    timeZoneName: "long",
  }),
};

export type TimeFormat = keyof typeof timeFormats;

/** Local time. A date in another year always says so. */
export function formatTime(instant: Instant, format: TimeFormat = "minute"): string {
  const date = new Date(instant);
  const needsYear = (format === "minute" || format === "second") && date.getFullYear() !== new Date().getFullYear();
  return timeFormats[needsYear ? "withYear" : format].format(date);
}

/** "5 min ago", "in 3 h"; the date once it is over a week away. */
export function formatRelative(instant: Instant, now: number): string {
  const ahead = toMillis(instant) - now;
  const distance = Math.abs(ahead);
  if (distance < MINUTE) return ahead > 0 ? "in under a minute" : "just now";
  if (distance > 7 * DAY) return formatTime(instant);
  const [unit, name] = distance < HOUR ? [MINUTE, "min"] : distance < 2 * DAY ? [HOUR, "h"] : [DAY, "d"];
  const amount = `${Math.round(distance / unit)} ${name}`;
  return ahead > 0 ? `in ${amount}` : `${amount} ago`;
}

import type { Field, Notification, Place } from "@/api";

export const FIELDS: Field[] = ["to", "cc", "bcc"];
export const FIELD_LABELS: Record<Field, string> = { to: "To", cc: "Cc", bcc: "Bcc" };

const OCCASIONS = { error: "On failure", warning: "On warning", success: "On success" };

export function occasion({ on, part }: Notification): string {
  if (on) return OCCASIONS[on];
  return part === null ? "Report" : `Report for ${part}`;
}

export const describe = (notification: Notification): string => `${notification.title}, ${occasion(notification)}`;

export const shownName = ({ name, email }: { name: string; email: string }): string => name || email;

/** Someone who is named several times gets one mail, in the most visible field. */
export function effectiveField({ direct, through }: Place): Field | undefined {
  return FIELDS.find((field) => field === direct || through.some((way) => way.field === field));
}

export function ways({ direct, through }: Place): string {
  const groups = through.map((way) => way.group).join(", ");
  if (!groups) return "Directly";
  return `${direct ? "Directly and through" : "Through"} ${groups}`;
}

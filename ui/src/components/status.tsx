import {
  type Icon,
  IconAlertTriangle,
  IconBan,
  IconBolt,
  IconCircleCheck,
  IconCircleDashed,
  IconCircleMinus,
  IconCircleX,
  IconLoader2,
  IconPlayerSkipForward,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type Tone, toneStyle } from "@/theme/colors";
import classes from "./status.module.css";

export const STATUSES = {
  pending: { label: "Pending", tone: "gray", icon: IconCircleDashed },
  running: { label: "Running", tone: "blue", icon: IconLoader2 },
  success: { label: "Success", tone: "green", icon: IconCircleCheck },
  warning: { label: "Warning", tone: "yellow", icon: IconAlertTriangle },
  no_work: { label: "No work", tone: "gray", icon: IconCircleMinus },
  failed: { label: "Failed", tone: "red", icon: IconCircleX },
  cancelled: { label: "Cancelled", tone: "gray", icon: IconBan },
  interrupted: { label: "Interrupted", tone: "violet", icon: IconBolt },
  skipped: { label: "Skipped", tone: "gray", icon: IconPlayerSkipForward },
} satisfies Record<string, { label: string; tone: Tone; icon: Icon }>;

export type Status = keyof typeof STATUSES;

/** For tight places; the word is its tooltip and accessible name. */
export function StatusIcon({ status, size = 16 }: { status: Status; size?: number }): ReactNode {
  const { label, tone, icon: Glyph } = STATUSES[status];
  return (
    <span role="img" aria-label={label} title={label} className={classes.icon} style={toneStyle(tone)}>
      <Glyph size={size} data-status={status} />
    </span>
  );
}

interface StatusBadgeProps {
  status: Status;
  /** Another word in the same look, such as "Sent" for a mail. */
  label?: string;
  /** Without the tint, for a column of many. */
  plain?: boolean;
}

export function StatusBadge({ status, label, plain = false }: StatusBadgeProps): ReactNode {
  const { label: word, tone, icon: Glyph } = STATUSES[status];
  return (
    <span className={plain ? classes.plain : classes.badge} style={toneStyle(tone)}>
      <Glyph size={plain ? 16 : 14} data-status={status} aria-hidden />
      {label ?? word}
    </span>
  );
}

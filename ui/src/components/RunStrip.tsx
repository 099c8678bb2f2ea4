import type { ReactNode } from "react";
import { toneStyle } from "@/theme/colors";
import { formatTime, type Instant } from "./format";
import { STATUSES, type Status } from "./status";
import classes from "./status.module.css";

interface RunStripProps {
  /** Newest first, as history lists them. The newest is drawn on the right. */
  runs: readonly { run: number; status: Status; started: Instant }[];
  slots?: number;
  onOpen?: (run: number) => void;
}

/** Recent outcomes at a glance. Bad ones stand taller, so colour is not the only sign. */
export function RunStrip({ runs, slots = 10, onOpen }: RunStripProps): ReactNode {
  const shown = runs.slice(0, slots);
  const summary = shown.map(({ status }) => STATUSES[status].label).join(", ") || "none";
  return (
    <span
      role="img"
      aria-label={`Recent runs, newest first: ${summary}`}
      className={classes.strip}
      style={{ "--slots": slots } as React.CSSProperties}
    >
      {shown.map(({ run, status, started }) => (
        // A shortcut for the mouse: by keyboard, the same runs are in the process's history.
        <span
          key={run}
          aria-hidden
          title={`Run ${run} · ${STATUSES[status].label} · ${formatTime(started)}`}
          data-outcome={status}
          style={toneStyle(STATUSES[status].tone)}
          onClick={(event) => {
            if (!onOpen) return;
            event.stopPropagation();
            onOpen(run);
          }}
        />
      ))}
    </span>
  );
}

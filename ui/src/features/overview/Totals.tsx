import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { links } from "@/app/location";
import { formatNumber, type Status, StatusIcon, type Target, Time, useNow } from "@/components";
import { filterOf, STATUS_GROUPS, type StatusGroup } from "../history/view";
import classes from "./overview.module.css";

interface TileProps {
  label: string;
  status: Status;
  note: ReactNode;
  target: Target;
  children: ReactNode;
}

function Tile({ label, status, note, target, children }: TileProps): ReactNode {
  return (
    <Link {...target} className={classes.tile}>
      <span className={classes.label}>
        <span aria-hidden>
          <StatusIcon status={status} size={14} />
        </span>
        {label}
      </span>
      <span className={classes.figure}>{children}</span>
      <span className={classes.note}>{note}</span>
    </Link>
  );
}

export function Totals({ running }: { running: number }): ReactNode {
  const buckets = filterOf({ period: "24h" }, useNow(60_000));
  const counts = useOperation("count_outcomes", buckets, { keepPrevious: true }).data;
  const next = useOperation("next_due_times", null).data?.[0];
  const runsWith = (status: StatusGroup, period: string): Target => ({
    to: "/history",
    search: { tab: "runs", status, period },
  });

  function ended(group: StatusGroup, label: string): ReactNode {
    const statuses: readonly Status[] = STATUS_GROUPS[group].statuses;
    const total = counts?.reduce((sum, { status, runs }) => sum + (statuses.includes(status) ? runs : 0), 0);
    return (
      <Tile label={label} status={statuses[0] ?? "success"} note="Last 24 hours" target={runsWith(group, "24h")}>
        {formatNumber(total)}
      </Tile>
    );
  }
  return (
    <div className={classes.tiles}>
      {ended("succeeded", "Succeeded")}
      {ended("warning", "With warnings")}
      {ended("unfinished", "Failed or stopped")}
      <Tile
        label="Running"
        status={running > 0 ? "running" : "no_work"}
        note="Now"
        target={runsWith("running", "365d")}
      >
        {formatNumber(running)}
      </Tile>
      <Tile
        label="Next due"
        status="pending"
        note={next?.process ?? "No process is scheduled"}
        target={links.schedules()}
      >
        <Time value={next?.next} relative />
      </Tile>
    </div>
  );
}

// Everything that needs a person, in one shape and with the most urgent first.
import type { Attention, DueTime, MeasuredRun, RunSummary, SchedulerStatus, UnsentMail } from "@/api";
import { links } from "@/app/location";
import { formatCount, formatDuration, STATUSES, type Status, type Target } from "@/components";
import { explainMarks, MARKS, problemOf } from "../history/words";
import { isResumable } from "../processes/start/resume";

export interface Concern {
  id: string;
  status: Status;
  label: string;
  subject: string;
  detail: string;
  when: string | null;
  target: Target;
  /** The button's words. Without `start` it opens the target. */
  action: string;
  start?: "resume" | "run";
}

export interface Findings {
  attention: Attention;
  unusual: MeasuredRun[];
  due: DueTime[];
  scheduler: SchedulerStatus | undefined;
  mail: UnsentMail | undefined;
}

/** The scheduler's own rule, so that a stuck run shows even while no scheduler is there to report it. */
const TIMES_USUAL = 3;
const LEAST_OVERLONG = 10 * 60_000;
const DUE_LABELS: Partial<Record<DueTime["outcome"], string>> = {
  missed: "Missed",
  skipped: "Skipped",
  failed: "Not done",
};

function aboutRun(run: RunSummary, own: Partial<Concern>): Concern {
  return {
    id: `run ${run.run} ${own.label ?? ""}`,
    status: run.status,
    label: STATUSES[run.status].label,
    subject: run.process,
    detail: problemOf(run) || (run.cancelled_by ? `Cancelled by ${run.cancelled_by}` : ""),
    when: run.ended ?? run.started,
    target: links.run(run.run),
    action: "Open run",
    ...own,
  };
}

function stuck({ holding, overlong }: Attention, now: number): Concern[] {
  return holding.flatMap((run) => {
    if (run.status !== "running") {
      const detail = "One of its statements may still be running, so the process cannot start again";
      return aboutRun(run, { status: "failed", label: "Blocked", detail });
    }
    const [taken, usual] = [now - Date.parse(run.started), run.usual_millis?.median];
    const isLong = usual !== undefined && taken > Math.max(LEAST_OVERLONG, usual * TIMES_USUAL);
    if (!isLong && !overlong.includes(run.run)) return [];
    const norm = usual === undefined ? "" : `; it usually takes ${formatDuration(usual)}`;
    return aboutRun(run, {
      status: "warning",
      label: "Overlong",
      detail: `Running for ${formatDuration(taken)}${norm}`,
    });
  });
}

function offSchedule(due: DueTime[]): Concern[] {
  const latest = due.filter(({ schedule }, at) => due.findIndex((other) => other.schedule === schedule) === at);
  return latest.map((time) => {
    const others = due.filter(({ schedule }) => schedule === time.schedule).length - 1;
    const reason = time.reason ?? (time.started ? "It started late" : "It has not started");
    return {
      id: `due ${time.id}`,
      status: time.outcome === "failed" ? "failed" : "warning",
      label: DUE_LABELS[time.outcome] ?? "Late",
      subject: time.process ?? time.report ?? time.schedule,
      detail: others > 0 ? `${reason} (and ${formatCount(others, "earlier due time")})` : reason,
      when: time.due,
      target: links.schedules(time.schedule),
      action: "Open schedule",
    };
  });
}

function services({ scheduler, mail }: Findings): Concern[] {
  const found: Concern[] = [];
  if (scheduler && scheduler.active_schedules > 0 && scheduler.alive.length === 0 && !scheduler.this_window) {
    found.push({
      id: "scheduler",
      status: "warning",
      label: "Stopped",
      subject: "Scheduler",
      detail: `Nothing fires the ${formatCount(scheduler.active_schedules, "active schedule")}`,
      when: null,
      target: links.settings("scheduler"),
      action: "Set up",
    });
  }
  if (mail?.oldest) {
    found.push({
      id: "mail",
      status: "warning",
      label: "Unsent",
      subject: formatCount(mail.overdue, "message"),
      detail: mail.oldest.reason ?? "Waiting for the mail server",
      when: mail.oldest.created,
      target: links.mail(mail.oldest.id),
      action: "Open mail",
    });
  }
  return found;
}

export function concernsOf(findings: Findings, now: number): Concern[] {
  const { attention, unusual, due } = findings;
  const withStatus = (isWarning: boolean): RunSummary[] =>
    attention.troubled.filter(({ status }) => (status === "warning") === isWarning);
  return [
    ...withStatus(false).map((run) =>
      aboutRun(run, isResumable(run) ? { action: "Resume", start: "resume" } : { action: "Run", start: "run" }),
    ),
    ...attention.failed_reports.map(
      (report): Concern => ({
        id: `report ${report.id}`,
        status: report.status,
        label: STATUSES[report.status].label,
        subject: report.report,
        detail: report.message ?? "",
        when: report.ended ?? report.requested,
        target: links.reports(report.report),
        action: "Open report",
      }),
    ),
    ...stuck(attention, now),
    ...offSchedule(due),
    ...services(findings),
    ...withStatus(true).map((run) => aboutRun(run, {})),
    ...unusual.map((run) =>
      aboutRun(run, { status: "warning", label: MARKS[run.unusual[0] ?? "slow"], detail: explainMarks(run) }),
    ),
    ...attention.locked.map(
      (name): Concern => ({
        id: `lock ${name}`,
        status: "cancelled",
        label: "Locked",
        subject: name,
        detail: "It refuses new runs until someone unlocks it",
        when: null,
        target: links.process(name),
        action: "Open process",
      }),
    ),
  ];
}

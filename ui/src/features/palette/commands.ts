import {
  IconChartLine,
  IconFileSpreadsheet,
  IconLock,
  IconLockOpen,
  IconPlayerPause,
  IconPlayerPlay,
  IconPlayerStop,
} from "@tabler/icons-react";
import { call, type NameMatch, refresh, type Searched } from "@/api";
import type { PaletteAction } from "@/app/feature";
import { links } from "@/app/location";
import { extensions } from "@/app/registry";
import { confirm, notifySuccess } from "@/components";
import { request } from "./requests";

/** Offered once its word has been typed, so that Enter on a bare name only ever opens something. */
interface Command {
  word: string;
  among: Searched;
  action: (match: NameMatch) => PaletteAction;
}

async function report(done: Promise<unknown>, message: string): Promise<void> {
  await done;
  notifySuccess(message);
  await refresh();
}

const locking = (word: string, locked: boolean): Command => ({
  word,
  among: locked ? "unlocked_process" : "locked_process",
  action: ({ name }) => ({
    label: `${word} ${name}`,
    hint: "Process",
    icon: locked ? IconLock : IconLockOpen,
    needs: "operator",
    run: () => report(call("set_lock", { process: name, locked }), `${word}ed ${name}`),
  }),
});

const pausing = (word: string, paused: boolean): Command => ({
  word,
  among: paused ? "active_schedule" : "paused_schedule",
  action: ({ name }) => ({
    label: `${word} ${name}`,
    hint: "Schedule",
    icon: paused ? IconPlayerPause : IconPlayerPlay,
    needs: "architect",
    run: () => report(call("set_schedule_paused", { name, paused }), `${word}d ${name}`),
  }),
});

async function runReport(code: string): Promise<void> {
  const message = "It is built with its saved parameters and mailed to its recipients.";
  if (await confirm({ title: `Run ${code}?`, message, action: "Run" })) {
    await report(call("start_report", { code, set: {} }), `Started ${code}`);
  }
}

async function cancel({ name, run }: NameMatch): Promise<void> {
  const question = { title: `Cancel run ${run} of ${name}?`, action: "Cancel run", cancel: "Keep running" };
  if (run !== null && (await confirm({ ...question, message: "Finished steps stay done.", danger: true }))) {
    await report(call("cancel_run", run), `Stopping run ${run}`);
  }
}

export const COMMANDS: Command[] = [
  {
    word: "Run",
    among: "process",
    action: ({ name }) => ({
      label: `Run ${name}`,
      hint: "Process",
      icon: IconPlayerPlay,
      needs: "operator",
      run: () => request({ kind: "run_process", process: name }),
    }),
  },
  {
    word: "Run",
    among: "report",
    action: ({ name }) => ({
      label: `Run ${name}`,
      hint: "Report",
      icon: IconFileSpreadsheet,
      needs: "operator",
      run: () => runReport(name),
    }),
  },
  {
    word: "Cancel",
    among: "running_process",
    action: (match) => ({
      label: `Cancel ${match.name}`,
      hint: `Run ${match.run}`,
      icon: IconPlayerStop,
      needs: "operator",
      run: () => cancel(match),
    }),
  },
  locking("Lock", true),
  locking("Unlock", false),
  pausing("Pause", true),
  pausing("Resume", false),
  {
    word: "History",
    among: "process",
    action: ({ name }) => ({ label: `History of ${name}`, icon: IconChartLine, target: links.history(name) }),
  },
  ...[{ id: "runs", label: "Runs" }, { id: "settings", label: "Settings" }, ...extensions("processTabs")]
    .filter(({ id }) => id !== "history")
    .map(
      ({ id, label }): Command => ({
        word: label,
        among: "process",
        action: ({ name }) => ({ label: `${label} of ${name}`, target: links.process(name, id) }),
      }),
    ),
];

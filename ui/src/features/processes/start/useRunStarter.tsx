import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useRef, useState } from "react";
import { call, refresh, type StartRun } from "@/api";
import { links } from "@/app/location";
import { notifyError, useConfirmInProduction } from "@/components";
import { processIn, processNamed } from "../definition";
import { RunDialog, type RunPreset } from "./RunDialog";
import { isResumable } from "./resume";

export interface RunStarter {
  /** Starts at once, unless there is something to choose: parameters, or whether to resume. */
  run: (process: string) => void;
  open: (preset: RunPreset) => void;
  starting: boolean;
  /** Render this. */
  dialog: ReactNode;
}

/** Starts runs, asking first in production, and opens their page. */
export function useRunStarter(): RunStarter {
  const navigate = useNavigate();
  const confirmInProduction = useConfirmInProduction();
  const [preset, open] = useState<RunPreset>();
  const [starting, showStarting] = useState(false);
  const isBusy = useRef(false);

  /** A second click or key press must not start a second run. */
  async function once(work: () => Promise<void>): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = true;
    showStarting(true);
    await work().finally(() => {
      isBusy.current = false;
      showStarting(false);
    });
  }

  async function start(request: StartRun): Promise<void> {
    const action = request.resume ? "Resume" : "Run";
    if (!(await confirmInProduction({ title: `${action} ${request.process}?`, action }))) return;
    const run = await call("start_run", request);
    open(undefined);
    await navigate(links.run(run));
    void refresh();
  }

  async function startOrAsk(process: string): Promise<void> {
    const [stored, [last]] = await Promise.all([
      call("get_definition", processNamed(process)),
      call("list_runs", { process, before: null, limit: 1 }),
    ]);
    if (Object.keys(processIn(stored).parameters).length > 0 || (last && isResumable(last))) open({ process });
    else await start({ process, resume: false, from: null, set: {} });
  }

  return {
    run: (process) => void once(() => startOrAsk(process)).catch(notifyError),
    open,
    starting,
    dialog: (
      <RunDialog
        preset={preset}
        starting={starting}
        onStart={(request) => once(() => start(request))}
        onClose={() => open(undefined)}
      />
    ),
  };
}

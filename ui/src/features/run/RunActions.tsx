import { Button } from "@mantine/core";
import { IconPlayerPlay, IconPlayerStop, IconPlayerTrackNext } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type Run, useAction, useOperation } from "@/api";
import { confirm, Notice, Only, useShortcut } from "@/components";
import { isResumable } from "../processes/start/resume";
import type { RunStarter } from "../processes/start/useRunStarter";

export function RunActions({ run, starter }: { run: Run; starter: RunStarter }): ReactNode {
  const { process } = run;
  const isRunning = run.status === "running";
  const summary = useOperation("list_processes", process).data?.[0];
  const canResume = isResumable(run) && summary?.recent[0]?.run === run.run;
  const cancelling = useAction("cancel_run");

  const runAgain = (): void => starter.open({ process, like: run.run });
  useShortcut("mod+Enter", () => {
    if (!isRunning && summary && !document.querySelector('[role="dialog"]')) runAgain();
  });

  async function cancel(): Promise<void> {
    const message =
      run.origin === "tsql"
        ? "It was started from T-SQL, so it stops before its next step."
        : "Its running steps are stopped, and rolled back if they are in a transaction. Finished steps stay done.";
    const question = { title: `Cancel run ${run.run}?`, message, action: "Cancel run", cancel: "Keep running" };
    if (await confirm({ ...question, danger: true })) cancelling.mutate(run.run);
  }

  if (isRunning) {
    const isStopping = run.cancelled_by !== null;
    return (
      <Button variant="default" leftSection={<IconPlayerStop size={14} />} disabled={isStopping} onClick={cancel}>
        {isStopping ? "Stopping" : "Cancel run"}
      </Button>
    );
  }
  // A deleted process has no summary.
  if (!summary) return null;
  return (
    <>
      <Button variant="default" title="Ctrl+Enter" leftSection={<IconPlayerPlay size={14} />} onClick={runAgain}>
        Run again
      </Button>
      {canResume && (
        <Button
          leftSection={<IconPlayerTrackNext size={14} />}
          onClick={() => starter.open({ process, mode: "resume" })}
        >
          Resume
        </Button>
      )}
    </>
  );
}

export function RunNotices({ run }: { run: Run }): ReactNode {
  const releasing = useAction("release_run", { success: `${run.process} can run again` });

  async function release(): Promise<void> {
    const message =
      "Releasing stops nothing on the server. If this run is still working there, the next run will work beside it " +
      "and may load the same data twice. Release it only once you have seen that its session is gone.";
    if (await confirm({ title: `Release run ${run.run}?`, message, action: "Release", danger: true })) {
      releasing.mutate(run.run);
    }
  }
  const action = (
    <Only needs="operator">
      <Button size="xs" variant="default" loading={releasing.isPending} onClick={release}>
        Release
      </Button>
    </Only>
  );

  if (run.origin === "sample") return <Notice banner>This run is made-up sample history. It never ran.</Notice>;
  if (!run.holds_process) return null;
  if (run.status !== "running") {
    return (
      <Notice banner tone="yellow" title={`This run still holds ${run.process}.`} action={action}>
        One of its statements may still be running, and the server has not confirmed that it ended.
      </Notice>
    );
  }
  return (
    run.origin === "tsql" && (
      <Notice banner title="Started from T-SQL." action={action}>
        If its session has died, it blocks {run.process} until you release it.
      </Notice>
    )
  );
}

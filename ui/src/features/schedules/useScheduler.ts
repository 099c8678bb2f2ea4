import type { UseQueryResult } from "@tanstack/react-query";
import { useAction, useOperation } from "@/api";
import type { SchedulerStatus } from "@/api/bindings";
import { useConfirmInProduction } from "@/components";

/** A scheduler that is killed leaves no change in the catalog for the pulse to find. */
const PROBE_MS = 5000;

export function useSchedulerStatus(): UseQueryResult<SchedulerStatus> {
  return useOperation("scheduler_status", null, { every: PROBE_MS });
}

/** Makes this window the scheduler, or stops that. */
export function useWindowScheduler(): (isOn: boolean) => Promise<void> {
  const action = useAction("set_window_scheduler");
  const confirmInProduction = useConfirmInProduction();
  return async (isOn) => {
    const question = {
      title: "Fire schedules from this window?",
      message: "Whatever is due starts now, on this computer. Closing the window cancels those runs.",
      action: "Fire schedules",
    };
    if (!isOn || (await confirmInProduction(question))) action.mutate(isOn);
  };
}

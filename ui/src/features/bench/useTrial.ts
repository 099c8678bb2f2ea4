import { useEffect, useRef, useState } from "react";
import { type ApiError, call, type TestCase, type Trial, type Tried } from "@/api";
import { toApiError } from "@/api/errors";
import { notifyError } from "@/components";

export interface TrialState {
  /** When the try that is going began. */
  since: number | null;
  /** The last try that ended, and what was tried. */
  last: { trial: Trial; tried: Tried } | null;
  /** Why the last one could not be tried. */
  error: ApiError | null;
  start: (trial: Trial, expected: TestCase | null) => Promise<void>;
  cancel: () => void;
}

/** One try at a time. Leaving the screen cancels it, so that it holds no lock. */
export function useTrial(): TrialState {
  const going = useRef<string>(null);
  const [since, setSince] = useState<number | null>(null);
  const [last, setLast] = useState<TrialState["last"]>(null);
  const [error, setError] = useState<ApiError | null>(null);
  const [cancel] = useState(() => (): void => {
    if (going.current) call("cancel_test", going.current).catch(notifyError);
  });
  useEffect(() => cancel, [cancel]);

  async function start(trial: Trial, expected: TestCase | null): Promise<void> {
    if (going.current) return;
    going.current = newTestId();
    setSince(Date.now());
    try {
      setLast({ trial, tried: await call("try_step", { id: going.current, trial, case: expected }) });
      setError(null);
    } catch (thrown) {
      setLast(null);
      setError(toApiError(thrown));
    } finally {
      going.current = null;
      setSince(null);
    }
  }
  return { since, last, error, start, cancel };
}

export const newTestId = (): string => crypto.getRandomValues(new Uint32Array(2)).join("-");

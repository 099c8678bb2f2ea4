// Keeps what is on screen in step with the catalog, whoever changes it.
import { type Query, QueryClient, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ApiError } from "./bindings";
import { call, type Output } from "./call";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: ApiError;
    queryMeta: { live: boolean };
  }
}

const PULSE_INTERVAL_MS = 1000;

export const queryClient = new QueryClient({
  defaultOptions: {
    // The engine is in this process: being offline must not pause a call.
    queries: { networkMode: "always", retry: false, refetchOnWindowFocus: false },
    mutations: { networkMode: "always" },
  },
});

const isLive = (query: Query): boolean => query.meta?.live === true;

let lastStamp: string | undefined;
let changeCount = 0;
const changeCountAtFetch = new WeakMap<object, number>();

queryClient.getQueryCache().subscribe((event) => {
  if (event.type === "updated" && event.action.type === "fetch") changeCountAtFetch.set(event.query, changeCount);
});

// A query still in flight waits for a later pulse, so a slow one is neither restarted for ever nor left stale.
function refetchOutdated(stamp: string): void {
  if (stamp !== lastStamp) changeCount += 1;
  lastStamp = stamp;
  void queryClient.invalidateQueries({
    predicate: (query) =>
      isLive(query) && query.state.fetchStatus === "idle" && changeCountAtFetch.get(query) !== changeCount,
  });
}

async function takePulse(): Promise<Output<"pulse">> {
  try {
    const pulse = await call("pulse", null);
    refetchOutdated(pulse.stamp);
    return pulse;
  } catch (error) {
    // Whatever failed during the outage is read again once the catalog is back.
    lastStamp = undefined;
    throw error;
  }
}

const pulseQuery = { queryKey: ["pulse"], queryFn: takePulse };

/** Polls while the window is visible. Used once, at the root. */
export function useLiveUpdates(): void {
  useQuery({ ...pulseQuery, refetchInterval: PULSE_INTERVAL_MS, notifyOnChangeProps: [] });
}

/** The latest pulse, without polling a second time. */
export function usePulse(): UseQueryResult<Output<"pulse">> {
  return useQuery({ ...pulseQuery, enabled: false });
}

/** Reads every live query again, and resolves once components have the answers. */
export async function refresh(): Promise<void> {
  await queryClient.invalidateQueries({ predicate: isLive });
  // Observers are notified on a timer.
  await new Promise((resolve) => setTimeout(resolve));
}

/** Drops everything read so far, as when another catalog is opened. */
export function forgetAll(): Promise<void> {
  return queryClient.resetQueries();
}

import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { type ApiError, call, forgetAll, type KnownCatalog } from "@/api";
import { notifyError } from "@/components";
import { leaveDrafts } from "@/components/form/useUnsavedGuard";
import { links } from "./location";

/** Once another catalog is open, nothing read from the previous one may stay on screen. */
export function useEnterCatalog(): () => Promise<void> {
  const navigate = useNavigate();
  return async () => {
    await Promise.all([forgetAll(), navigate({ ...links.overview(), ignoreBlocker: true })]);
  };
}

/** Runs an operation that opens a catalog, after asking about unsaved work: a draft belongs to the one it began in. */
export function useSwitchCatalog(): UseMutationResult<void, ApiError, () => Promise<unknown>> {
  const enter = useEnterCatalog();
  return useMutation({
    mutationFn: async (open: () => Promise<unknown>) => {
      if (!(await leaveDrafts())) return;
      await open();
      await enter();
    },
    onError: (error: ApiError) => notifyError(error),
  });
}

export const openDemo = (): Promise<unknown> => call("open_demo", null);

/** The demo is made again if its files are gone. */
export function openKnown({ location, is_demo }: KnownCatalog): () => Promise<unknown> {
  return is_demo ? openDemo : () => call("open_catalog", { address: { location, password: null }, create: null });
}

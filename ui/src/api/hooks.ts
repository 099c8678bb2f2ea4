import {
  keepPreviousData,
  skipToken,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { notifyError, notifySuccess } from "@/components/notify";
import type { ApiError } from "./bindings";
import { refresh } from "./cache";
import { call, type Input, type OperationName, type Output } from "./call";

interface ReadOptions {
  /** Read again whenever the catalog changes (the default). Turn off for anything that queries a user's database. */
  live?: boolean;
  /** Keep the last answer on screen while a new input loads, as for a search box. */
  keepPrevious?: boolean;
  /** Also read again on a timer, in milliseconds, for answers that depend on the clock. */
  every?: number;
}

/** Reads from the engine. Nothing is asked while `input` is undefined. */
export function useOperation<Name extends OperationName>(
  name: Name,
  input: Input<Name> | undefined,
  { live = true, keepPrevious = false, every }: ReadOptions = {},
): UseQueryResult<Output<Name>> {
  return useQuery<Output<Name>>({
    queryKey: ["operation", name, input === undefined ? "waiting" : [input]],
    queryFn: input === undefined ? skipToken : () => call(name, input),
    meta: { live },
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    refetchInterval: every,
  });
}

interface PageOptions<Name extends OperationName, Row> {
  rows: (page: Output<Name>) => Row[];
  /** The input that reads the page after this one, or undefined at the end. */
  next: (page: Output<Name>, input: Input<Name>) => Input<Name> | undefined;
}

/** Reads a long list page by page. `data` is every row so far; pass the result to a table as `paging`. */
export function usePages<Name extends OperationName, Row>(
  name: Name,
  first: Input<Name>,
  { rows, next }: PageOptions<Name, Row>,
): UseInfiniteQueryResult<Row[]> {
  return useInfiniteQuery<Output<Name>, ApiError, Row[], unknown[], Input<Name>>({
    queryKey: ["pages", name, first],
    queryFn: ({ pageParam }) => call(name, pageParam as Input<Name>),
    initialPageParam: first,
    getNextPageParam: (page, _pages, input) => next(page, input),
    select: ({ pages }) => pages.flatMap(rows),
    meta: { live: true },
    placeholderData: keepPreviousData,
  });
}

interface ActionOptions<Name extends OperationName> {
  /** Shown as a toast, for results that the screen does not make obvious. */
  success?: string | ((output: Output<Name>) => string);
  /** Runs before the refresh, so it can leave a page whose subject is gone. */
  onSuccess?: (output: Output<Name>, input: Input<Name>) => unknown;
  /** No error toast: the caller shows `error` itself. */
  quiet?: boolean;
}

/** Changes something, then refreshes the screen. A failure is shown as a toast. */
export function useAction<Name extends OperationName>(
  name: Name,
  { success, onSuccess, quiet = false }: ActionOptions<Name> = {},
): UseMutationResult<Output<Name>, ApiError, Input<Name>> {
  return useMutation({
    mutationFn: (input: Input<Name>) => call(name, input),
    onSuccess: async (output, input) => {
      if (success) notifySuccess(typeof success === "string" ? success : success(output));
      await onSuccess?.(output, input);
    },
    onError: (error) => {
      if (!quiet) notifyError(error);
    },
    onSettled: refresh,
  });
}

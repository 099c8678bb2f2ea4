import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import { type FileFilter, type FileLoad, usePages } from "@/api";

const PAGE = 200;

/** Newest first, page by page. */
export function useFiles(filter: Partial<FileFilter>): UseInfiniteQueryResult<FileLoad[]> {
  return usePages(
    "list_files",
    { process: null, run: null, search: null, before: null, limit: PAGE, ...filter },
    {
      rows: (page) => page,
      next: (page, input) => (page.length === PAGE ? { ...input, before: page.at(-1)?.id ?? null } : undefined),
    },
  );
}

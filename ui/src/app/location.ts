// The addresses that screens share, and how a screen reads its own.
import { useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { useCallback } from "react";
import type { Target } from "@/components";

export const links = {
  overview: (): Target => ({ to: "/" }),
  processes: (): Target => ({ to: "/processes" }),
  process: (name: string, tab?: string): Target => ({ to: "/processes/$name", params: { name }, search: { tab } }),
  step: (process: string, step?: string): Target => ({ ...links.process(process), search: { step } }),
  run: (run: number): Target => ({ to: "/runs/$run", params: { run: String(run) } }),
  history: (process?: string): Target => ({ to: "/history", search: { process } }),
  bench: (process?: string, step?: string): Target => ({ to: "/bench", search: { process, step } }),
  recipients: (email?: string): Target => ({ to: "/recipients", search: { email } }),
  mail: (id?: number): Target => ({ to: "/mail", search: { id: id?.toString() } }),
  businessErrors: (number?: number): Target => ({ to: "/business-errors", search: { number: number?.toString() } }),
  reports: (code?: string): Target => ({ to: "/reports", search: { code } }),
  schedules: (name?: string): Target => ({ to: "/schedules", search: { name } }),
  health: (): Target => ({ to: "/health" }),
  /** One definition's changes, or all that were saved `with` an entry. */
  audit: (part: { kind?: string; name?: string; with?: number } = {}): Target => ({
    to: "/audit",
    search: { ...part, with: part.with?.toString() },
  }),
  settings: (section?: string): Target => ({ to: "/settings", search: { section } }),
};

type Texts = Record<string, string | undefined>;

/** The value of `$name` in the screen's path. */
export function usePathParam(name: string): string {
  const params: Texts = useParams({ strict: false });
  return params[name] ?? "";
}

/** State kept in the address (a tab, a filter, a selection), so that links and Back reach it. */
export function useSearchParam(name: string): [string | undefined, (value: string | null | undefined) => void] {
  const search: Texts = useSearch({ strict: false });
  const navigate = useNavigate();
  // Stable, so that an effect which calls it does not run again at every render.
  const set = useCallback(
    (value: string | null | undefined): void => {
      void navigate({ to: ".", search: (old: Texts) => ({ ...old, [name]: value || undefined }), replace: true });
    },
    [navigate, name],
  );
  return [search[name], set];
}

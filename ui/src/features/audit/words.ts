import type { AccessRole, AuditEntry, ChangeKind, Kind } from "@/api";
import { links } from "@/app/location";
import { formatCount, type Target } from "@/components";
import { groupLink } from "../recipients/groupLink";

interface KindFacts {
  label: string;
  /** Who may restore one. */
  needs: AccessRole;
  open: (name: string) => Target;
}

export const KINDS: Record<Kind, KindFacts> = {
  process: { label: "Process", needs: "architect", open: links.process },
  schedule: { label: "Schedule", needs: "architect", open: links.schedules },
  report: { label: "Report", needs: "architect", open: links.reports },
  recipient: { label: "Recipient", needs: "recipient_admin", open: links.recipients },
  group: { label: "Group", needs: "recipient_admin", open: groupLink },
  test: { label: "Test case", needs: "developer", open: () => ({ ...links.bench(), search: { view: "cases" } }) },
  business_error: { label: "Business error", needs: "architect", open: (name) => links.businessErrors(Number(name)) },
  connection: { label: "Connection", needs: "architect", open: () => links.settings("connections") },
  smtp: { label: "Mail server", needs: "architect", open: () => links.settings("mail") },
};

export const isKind = (text: string | undefined): text is Kind => text !== undefined && Object.hasOwn(KINDS, text);

export const CHANGES: Record<ChangeKind, string> = { created: "Created", changed: "Changed", deleted: "Deleted" };

/** A row that stands for a large edit counts its definitions. */
export function subjectOf({ kind, name, more }: AuditEntry): string {
  if (more === 0) return name;
  const noun = KINDS[kind].label.toLowerCase();
  return formatCount(more + 1, noun, kind === "process" ? "processes" : `${noun}s`);
}

export function whatHappened({ change, summary, more }: AuditEntry): string {
  return more > 0 ? "Saved together" : `${CHANGES[change]} ${summary}`.trim();
}

/** An entry's number as an address holds it. */
export const toEntryId = (text: string | undefined): number | null =>
  text && /^\d{1,9}$/.test(text) ? Number(text) : null;

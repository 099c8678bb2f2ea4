import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { type AuditEntry, type AuditFilter, usePages } from "@/api";
import { links } from "@/app/location";
import { type Column, DataTable, Loaded, Split, Time } from "@/components";
import { EntryDetail } from "./EntryDetail";
import { KINDS, subjectOf, whatHappened } from "./words";

const PAGE_SIZE = 100;

const COLUMNS = {
  when: { id: "when", header: "When", width: 140, cell: ({ at }) => <Time value={at} /> },
  who: { id: "who", header: "Who", width: 120, cell: ({ by }) => <span title={by}>{by}</span> },
  kind: { id: "kind", header: "Kind", width: 130, cell: ({ kind }) => KINDS[kind].label },
  name: { id: "name", header: "Name", cell: (entry) => <span title={subjectOf(entry)}>{subjectOf(entry)}</span> },
  what: { id: "what", header: "Change", cell: (entry) => <span title={entry.summary}>{whatHappened(entry)}</span> },
} satisfies Record<string, Column<AuditEntry>>;

interface AuditListProps {
  filter: Omit<AuditFilter, "before" | "limit">;
  /** In one definition's history, the newest entry is shown until another is chosen. */
  selected: number | null;
  onSelect: (entry: number | null) => void;
  empty: ReactNode;
}

/** Changes, newest first, beside the difference of the chosen one. */
export function AuditList({ filter, selected, onSelect, empty }: AuditListProps): ReactNode {
  const navigate = useNavigate();
  const pages = usePages(
    "list_audit",
    { ...filter, before: null, limit: PAGE_SIZE },
    {
      rows: (page) => page,
      next: (page, input) => (page.length < PAGE_SIZE ? undefined : { ...input, before: page.at(-1)?.id ?? null }),
    },
  );
  const isOfOne = filter.name !== null;
  const shown = selected ?? (isOfOne ? (pages.data?.[0]?.id ?? null) : null);
  const { when, who, name, what } = COLUMNS;
  const list = (
    <Loaded query={pages}>
      {(rows) => (
        <DataTable
          key={JSON.stringify(filter)}
          label="Changes"
          columns={shown === null ? Object.values(COLUMNS) : [when, who, isOfOne ? what : name]}
          rows={rows}
          rowKey={({ id }) => id}
          selectedKey={shown}
          onOpen={({ id, more }) => (more > 0 ? void navigate(links.audit({ with: id })) : onSelect(id))}
          paging={pages}
          empty={empty}
        />
      )}
    </Loaded>
  );
  const detail = shown !== null && (
    <EntryDetail key={shown} id={shown} isInItsHistory={isOfOne} onClose={() => onSelect(null)} />
  );
  return <Split size={shown === null ? "100%" : "44%"} first={list} second={detail} />;
}

import { Checkbox } from "@mantine/core";
import { type ReactNode, useRef } from "react";
import { type PeopleFilter, type Person, usePages } from "@/api";
import { type Column, DataTable, Loaded, StatusBadge, useCan } from "@/components";
import { TwoLines } from "./parts";
import { FIRST_PAGE, nextPage, rowsOf } from "./queries";
import type { Selection } from "./useSelection";
import { shownName } from "./words";

export function PersonState({ active, refused }: Pick<Person, "active" | "refused">): ReactNode {
  if (!active) return <StatusBadge plain status="no_work" label="Inactive" />;
  return <StatusBadge plain status={refused ? "warning" : "success"} label={refused ? "Refused" : "Active"} />;
}

const STATE: Column<Person> = {
  id: "state",
  header: "State",
  width: 116,
  cell: ({ active, refused }) => <PersonState active={active} refused={refused} />,
};
const NARROW: Column<Person>[] = [
  {
    id: "person",
    header: "Person",
    cell: (person) => <TwoLines large first={shownName(person)} second={person.name && person.email} />,
  },
  STATE,
];
const WIDE: Column<Person>[] = [
  { id: "name", header: "Name", cell: shownName },
  { id: "email", header: "Email address", cell: ({ email }) => email },
  { id: "groups", header: "Groups", cell: ({ groups }) => groups.join(", ") },
  STATE,
];

interface PeopleTableProps {
  filter: PeopleFilter;
  selection: Selection;
  /** The person whose page is beside the table. */
  shown: string | undefined;
  onOpen: (email: string) => void;
  empty: ReactNode;
}

export function PeopleTable({ filter, selection, shown, onOpen, empty }: PeopleTableProps): ReactNode {
  const pages = usePages("list_people", { filter, slice: FIRST_PAGE }, { rows: rowsOf, next: nextPage });
  const canEdit = useCan("recipient_admin");
  const lastTicked = useRef("");

  /** With Shift, everyone from the last tick to this one. */
  function tick(email: string, chosen: boolean, isRange: boolean): void {
    const emails = pages.data?.map((person) => person.email) ?? [];
    const ends = [emails.indexOf(lastTicked.current), emails.indexOf(email)];
    const range = isRange && !ends.includes(-1) ? emails.slice(Math.min(...ends), Math.max(...ends) + 1) : [email];
    selection.set(range, chosen);
    lastTicked.current = email;
  }
  const ticks: Column<Person> = {
    id: "tick",
    width: 48,
    header: (
      <Checkbox
        size="xs"
        aria-label="Select all"
        checked={selection.isAll}
        indeterminate={selection.count > 0 && !selection.isAll}
        onChange={() => selection.setAll(selection.count === 0)}
      />
    ),
    cell: ({ email }) => (
      <Checkbox
        size="xs"
        aria-label={`Select ${email}`}
        checked={selection.has(email)}
        onChange={({ currentTarget, nativeEvent }) =>
          tick(email, currentTarget.checked, nativeEvent instanceof MouseEvent && nativeEvent.shiftKey)
        }
      />
    ),
  };
  return (
    <Loaded query={pages}>
      {(rows) => (
        <DataTable
          // Another filter starts at the top again.
          key={JSON.stringify(filter)}
          label="People"
          columns={[...(canEdit ? [ticks] : []), ...(shown ? NARROW : WIDE)]}
          rows={rows}
          rowKey={({ email }) => email}
          rowHeight={42}
          selectedKey={shown ?? null}
          onOpen={({ email }) => onOpen(email)}
          paging={pages}
          empty={empty}
        />
      )}
    </Loaded>
  );
}

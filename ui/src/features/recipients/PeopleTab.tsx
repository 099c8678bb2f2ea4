import { Select, Text } from "@mantine/core";
import { IconSearch, IconUsers } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { PeopleFilter, PersonState } from "@/api";
import { useSearchParam } from "@/app/location";
import { EmptyState, formatCount, SearchInput, Toolbar } from "@/components";
import { BulkBar } from "./BulkBar";
import { PeopleTable } from "./PeopleTable";
import { PersonDetail } from "./PersonDetail";
import { useGroupSuggestions, usePeopleCount } from "./queries";
import classes from "./recipients.module.css";
import { useSelection } from "./useSelection";

const STATES: { value: PersonState; label: string }[] = [
  { value: "active", label: "Active" },
  { value: "inactive", label: "Inactive" },
  { value: "refused", label: "Refused by the server" },
  { value: "unlisted", label: "On no list" },
];

export function GroupFilter({
  value,
  onChange,
}: {
  value: string | null;
  onChange: (group: string | null) => void;
}): ReactNode {
  const [typed, setTyped] = useState("");
  const groups = useGroupSuggestions(typed === value ? "" : typed);
  return (
    <Select
      aria-label="Filter by group"
      placeholder="Any group"
      w={170}
      searchable
      clearable
      clearButtonProps={{ "aria-label": "Any group" }}
      data={[...new Set(value === null ? groups : [value, ...groups])]}
      onSearchChange={setTyped}
      value={value}
      onChange={onChange}
    />
  );
}

interface PeopleTabProps {
  filter: PeopleFilter;
  onFilter: (change: Partial<PeopleFilter>) => void;
  /** For when there is nobody at all. */
  firstStep: ReactNode;
}

export function PeopleTab({ filter, onFilter, firstStep }: PeopleTabProps): ReactNode {
  const [email, show] = useSearchParam("email");
  const total = usePeopleCount(filter);
  const selection = useSelection(filter, total ?? 0);
  const empty = Object.values(filter).some(Boolean) ? (
    <EmptyState icon={IconSearch} title="Nobody matches">
      Try part of a name or an address, or clear the filters.
    </EmptyState>
  ) : (
    <EmptyState icon={IconUsers} title="No recipients yet" action={firstStep}>
      Paste addresses from Outlook, import a workbook, or add one person at a time.
    </EmptyState>
  );
  return (
    <>
      {selection.count > 0 ? (
        <BulkBar selection={selection} />
      ) : (
        <Toolbar actions={total !== undefined && <Text c="dimmed">{formatCount(total, "person", "people")}</Text>}>
          <SearchInput label="Search people" defaultValue={filter.search} onSearch={(search) => onFilter({ search })} />
          <GroupFilter value={filter.group} onChange={(group) => onFilter({ group })} />
          <Select
            aria-label="Filter by state"
            placeholder="Any state"
            w={200}
            clearable
            clearButtonProps={{ "aria-label": "Any state" }}
            data={STATES}
            value={filter.state}
            onChange={(chosen) => onFilter({ state: STATES.find(({ value }) => value === chosen)?.value ?? null })}
          />
        </Toolbar>
      )}
      {/* Not a Split: the list must keep its scroll position when a person opens beside it. */}
      <div className={classes.beside}>
        <div className={classes.fill}>
          <PeopleTable filter={filter} selection={selection} shown={email?.toLowerCase()} onOpen={show} empty={empty} />
        </div>
        {email && (
          <div className={classes.fill}>
            <PersonDetail key={email} email={email} onShow={show} />
          </div>
        )}
      </div>
    </>
  );
}

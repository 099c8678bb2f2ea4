import { Select } from "@mantine/core";
import { IconFileDiff, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { links, useSearchParam } from "@/app/location";
import { EmptyState, Page, SearchInput, Toolbar } from "@/components";
import { AuditList } from "./AuditList";
import { isKind, KINDS, toEntryId } from "./words";

const TITLE = "Audit trail";
const KIND_CHOICES = Object.entries(KINDS).map(([value, { label }]) => ({ value, label }));

export default function AuditPage(): ReactNode {
  const [entry, setEntry] = useSearchParam("entry");
  const [chosenKind, setKind] = useSearchParam("kind");
  const [name = null] = useSearchParam("name");
  const together = toEntryId(useSearchParam("with")[0]);
  const [search, setSearch] = useState("");
  const kind = isKind(chosenKind) ? chosenKind : null;
  const part = name ?? (together === null ? null : `Saved with entry ${together}`);
  const empty =
    part !== null || kind !== null || search !== "" ? (
      <EmptyState icon={IconSearch} title="No change matches">
        Try part of a name or a login, or another kind.
      </EmptyState>
    ) : (
      <EmptyState icon={IconFileDiff} title="No changes yet">
        Save a process, a recipient or any other definition. Each change is listed here with who made it, and any
        earlier version can be restored.
      </EmptyState>
    );
  return (
    <Page title={part ?? TITLE} parent={part === null ? undefined : { label: TITLE, target: links.audit() }}>
      <Toolbar>
        <SearchInput label="Search names and people" onSearch={setSearch} />
        {name === null && (
          <Select
            aria-label="Kind"
            placeholder="Any kind"
            w={170}
            clearable
            clearButtonProps={{ "aria-label": "Any kind" }}
            data={KIND_CHOICES}
            value={kind}
            onChange={setKind}
          />
        )}
      </Toolbar>
      <AuditList
        filter={{ kind, name, search, with: together }}
        selected={toEntryId(entry)}
        onSelect={(id) => setEntry(id?.toString())}
        empty={empty}
      />
    </Page>
  );
}

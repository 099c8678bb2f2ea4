import { Button, TextInput } from "@mantine/core";
import { IconPlus, IconUsersGroup } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type GroupSummary, useOperation, usePages } from "@/api";
import { useSearchParam } from "@/app/location";
import { saveDefinition } from "@/app/saveDefinition";
import {
  type Column,
  DataTable,
  EmptyState,
  FormModal,
  formatNumber,
  Loaded,
  Only,
  SearchInput,
  Split,
  Toolbar,
  useDraft,
} from "@/components";
import { GroupDetail } from "./GroupDetail";
import { FIRST_PAGE, nextPage, rowsOf } from "./queries";

const COLUMNS: Column<GroupSummary>[] = [
  { id: "name", header: "Group", cell: ({ name }) => name },
  {
    id: "members",
    header: "Active people",
    width: 104,
    align: "right",
    cell: (group) => formatNumber(group.active_members),
  },
  { id: "gets", header: "Gets", width: 66, align: "right", cell: (group) => formatNumber(group.notifications) },
];

type Editable = { name: string; version: number | null };

const NEW_GROUP: Editable = { name: "", version: null };

function GroupForm({ saved, onDone }: { saved: Editable; onDone: (name?: string) => void }): ReactNode {
  const draft = useDraft({
    saved,
    onSave: ({ name }, base) =>
      saveDefinition({
        definition: { kind: "group", value: { name: name.trim() } },
        replaces: base.version === null ? null : { name: base.name, version: base.version },
      }),
    onSaved: (_, { name }) => onDone(name.trim()),
  });
  return (
    <FormModal title={saved.version === null ? "New group" : "Rename group"} draft={draft} onClose={() => onDone()}>
      <TextInput label="Name" data-autofocus {...draft.text("name")} />
    </FormModal>
  );
}

export function GroupsTab(): ReactNode {
  const [search, setSearch] = useState("");
  const [chosen, show] = useSearchParam("group");
  const [editing, setEditing] = useState<Editable | null>(null);
  const pages = usePages("list_groups", { search, slice: FIRST_PAGE }, { rows: rowsOf, next: nextPage });
  const shown = chosen ?? pages.data?.[0]?.name;
  const group = useOperation("get_group", shown);
  const list = (
    <Loaded query={pages}>
      {(rows) => (
        <DataTable
          label="Groups"
          columns={COLUMNS}
          rows={rows}
          rowKey={({ name }) => name}
          selectedKey={group.data?.name ?? null}
          onOpen={({ name }) => show(name)}
          paging={pages}
          empty={
            <EmptyState icon={IconUsersGroup} title={search ? "No group matches" : "No groups yet"}>
              Make a group for each team. Whoever joins it gets everything that the group gets.
            </EmptyState>
          }
        />
      )}
    </Loaded>
  );
  const detail = (
    <Loaded query={group}>
      {(page) => (
        <GroupDetail
          key={page.name}
          group={page}
          onRename={() => setEditing({ name: page.name, version: page.version })}
          onDeleted={() => show(null)}
        />
      )}
    </Loaded>
  );
  return (
    <>
      <Toolbar>
        <SearchInput label="Search groups" onSearch={setSearch} />
        <Only needs="recipient_admin">
          <Button variant="default" leftSection={<IconPlus size={14} />} onClick={() => setEditing(NEW_GROUP)}>
            New group
          </Button>
        </Only>
      </Toolbar>
      {shown === undefined ? list : <Split size="clamp(340px, 34%, 520px)" first={list} second={detail} />}
      {editing && (
        <GroupForm
          saved={editing}
          onDone={(name) => {
            setEditing(null);
            if (name) show(name);
          }}
        />
      )}
    </>
  );
}

import { Button, Group, Text, Title } from "@mantine/core";
import { IconPencil, IconTrash, IconUserMinus } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type GroupPage, type Person, useAction, usePages } from "@/api";
import { links } from "@/app/location";
import {
  type Column,
  confirm,
  DataTable,
  formatCount,
  IconButton,
  Loaded,
  Only,
  Pane,
  Section,
  TextLink,
  useCan,
} from "@/components";
import { pastedInto } from "./importOptions";
import { PersonState } from "./PeopleTable";
import { PersonInput } from "./parts";
import { EVERYONE, FIRST_PAGE, nextPage, rowsOf, usePeopleCount } from "./queries";
import { Subscriptions } from "./Subscriptions";
import { shownName } from "./words";

function AddMember({ group }: { group: string }): ReactNode {
  const [typed, setTyped] = useState("");
  const add = useAction("import_people", {
    onSuccess: ({ entries }) => {
      const refused = entries.filter(({ verdict }) => verdict === "invalid");
      setTyped(refused.map(({ written }) => written).join("; "));
    },
  });
  const refusal = add.data?.entries.find(({ verdict }) => verdict === "invalid");
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        add.mutate(pastedInto(group, typed));
      }}
    >
      <Group gap="xs" wrap="nowrap" align="flex-start">
        <PersonInput
          aria-label="Add a member"
          placeholder="A name, or a new address"
          w={250}
          value={typed}
          onChange={(text) => {
            add.reset();
            setTyped(text);
          }}
          error={refusal?.remarks[0]}
        />
        <Button type="submit" variant="default" disabled={typed.trim() === ""} loading={add.isPending}>
          Add
        </Button>
      </Group>
    </form>
  );
}

interface GroupDetailProps {
  group: GroupPage;
  onRename: () => void;
  onDeleted: () => void;
}

export function GroupDetail({ group: { name, gets }, onRename, onDeleted }: GroupDetailProps): ReactNode {
  const filter = { ...EVERYONE, group: name };
  const members = usePages("list_people", { filter, slice: FIRST_PAGE }, { rows: rowsOf, next: nextPage });
  const count = usePeopleCount(filter);
  const canEdit = useCan("recipient_admin");
  const edit = useAction("edit_people");
  const remove = useAction("delete_definition", { success: `Deleted the group ${name}`, onSuccess: onDeleted });

  async function confirmDelete(): Promise<void> {
    const message = `Its members stay as people, and no longer get its ${formatCount(gets.length, "notification")}.`;
    if (await confirm({ title: `Delete the group ${name}?`, message, action: "Delete", danger: true })) {
      remove.mutate({ kind: "group", name });
    }
  }
  const columns: Column<Person>[] = [
    {
      id: "name",
      header: "Name",
      cell: (person) => <TextLink target={links.recipients(person.email)}>{shownName(person)}</TextLink>,
    },
    { id: "email", header: "Email address", cell: ({ email }) => email },
    {
      id: "state",
      header: "State",
      width: 104,
      cell: ({ active, refused }) => <PersonState {...{ active, refused }} />,
    },
    {
      id: "remove",
      header: "Remove",
      width: 76,
      align: "right",
      cell: ({ email }) => (
        <IconButton
          icon={IconUserMinus}
          label={`Remove ${email}`}
          onClick={() =>
            edit.mutate({ people: { kind: "these", emails: [email] }, action: { kind: "leave", group: name } })
          }
        />
      ),
    },
  ];
  return (
    <Pane>
      <Group gap="xs" wrap="nowrap">
        <Title order={2} size="h1" mr="auto" lineClamp={1}>
          {name}
        </Title>
        <Only needs="recipient_admin">
          <IconButton icon={IconPencil} label="Rename group" onClick={onRename} />
          <IconButton icon={IconTrash} label="Delete group" onClick={confirmDelete} />
        </Only>
      </Group>
      <Section
        flush
        title="Members"
        description={count ? formatCount(count, "person", "people") : undefined}
        actions={
          <Only needs="recipient_admin">
            <AddMember group={name} />
          </Only>
        }
      >
        <Loaded query={members}>
          {(rows) => (
            <DataTable
              label={`Members of ${name}`}
              columns={columns.filter(({ id }) => canEdit || id !== "remove")}
              rows={rows}
              rowKey={({ email }) => email}
              paging={members}
              maxHeight={250}
              empty={
                <Text c="dimmed" p="md">
                  Nobody yet. Add someone above, or paste several addresses there.
                </Text>
              }
            />
          )}
        </Loaded>
      </Section>
      <Subscriptions entry={name} gets={gets} />
    </Pane>
  );
}

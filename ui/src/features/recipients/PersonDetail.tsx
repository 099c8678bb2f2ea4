import { Badge, Button, Group, Text, Title } from "@mantine/core";
import { IconPencil, IconReplaceUser, IconTrash, IconX } from "@tabler/icons-react";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type PersonPage, useAction, useOperation } from "@/api";
import { confirm, Facts, IconButton, Loaded, Notice, Only, Pane, Time } from "@/components";
import { groupLink } from "./groupLink";
import { PersonState } from "./PeopleTable";
import { PersonForm } from "./PersonForm";
import { ReplaceDialog } from "./ReplaceDialog";
import { UndoButton } from "./Replacements";
import { Subscriptions } from "./Subscriptions";
import { shownName } from "./words";

interface PersonDetailProps {
  email: string;
  onShow: (email: string | null) => void;
}

export function PersonDetail({ email, onShow }: PersonDetailProps): ReactNode {
  const page = useOperation("get_person", email);
  return <Loaded query={page}>{(data) => <Details page={data} onShow={onShow} />}</Loaded>;
}

function Details({ page, onShow }: { page: PersonPage } & Pick<PersonDetailProps, "onShow">): ReactNode {
  const { version, refusal, replaced, gets } = page;
  const { email = "", name = "", groups = [], active = true } = page.person;
  const [dialog, setDialog] = useState<"edit" | "replace" | null>(null);
  const edit = useAction("edit_people");
  const remove = useAction("delete_definition", { success: `Deleted ${email}`, onSuccess: () => onShow(null) });
  const who = shownName({ name, email });
  const close = (): void => setDialog(null);

  async function confirmDelete(): Promise<void> {
    const message = "They leave every group and list. Deactivating keeps their places.";
    if (await confirm({ title: `Delete ${who}?`, message, action: "Delete", danger: true })) {
      remove.mutate({ kind: "recipient", name: email });
    }
  }

  return (
    <Pane>
      <Group gap="xs" wrap="nowrap">
        <Title order={2} size="h1" mr="auto" lineClamp={1}>
          {who}
        </Title>
        <Group gap="xs" wrap="nowrap" flex="none">
          <Only needs="recipient_admin">
            <Button variant="default" leftSection={<IconReplaceUser size={14} />} onClick={() => setDialog("replace")}>
              Replace
            </Button>
            <Button
              variant="default"
              loading={edit.isPending}
              onClick={() =>
                edit.mutate({
                  people: { kind: "these", emails: [email] },
                  action: { kind: active ? "deactivate" : "activate" },
                })
              }
            >
              {active ? "Deactivate" : "Activate"}
            </Button>
            <IconButton icon={IconPencil} label="Edit person" onClick={() => setDialog("edit")} />
            <IconButton icon={IconTrash} label="Delete person" onClick={confirmDelete} />
          </Only>
          <IconButton icon={IconX} label="Close person" onClick={() => onShow(null)} />
        </Group>
      </Group>
      {replaced && (
        <Notice action={<UndoButton replacement={replaced} />}>
          Replaced by {replaced.successor}, <Time value={replaced.at} relative />.
        </Notice>
      )}
      {refusal && (
        <Notice tone="yellow" title="The mail server refused this address.">
          <Time value={refusal.at} />: {refusal.reason}. Check its spelling, or replace the person if they have left.
        </Notice>
      )}
      {!active && gets.length > 0 && <Notice tone="yellow">While inactive, they get none of the mail below.</Notice>}
      <Facts
        items={{
          "Email address": email,
          State: <PersonState active={active} refused={refusal !== null} />,
          Groups: (
            <Group gap={4}>
              {groups.length === 0 && <Text c="dimmed">None</Text>}
              {groups.map((group) => (
                <Badge
                  key={group}
                  tt="none"
                  style={{ cursor: "pointer" }}
                  renderRoot={(root) => <Link {...root} {...groupLink(group)} />}
                >
                  {group}
                </Badge>
              ))}
            </Group>
          ),
        }}
      />
      <Subscriptions entry={email} gets={gets} />
      {dialog === "replace" && <ReplaceDialog leaver={email} who={who} onClose={close} />}
      {dialog === "edit" && (
        <PersonForm
          saved={{ email, name, groups, active, version }}
          onClose={close}
          onSaved={(saved) => {
            close();
            onShow(saved);
          }}
        />
      )}
    </Pane>
  );
}

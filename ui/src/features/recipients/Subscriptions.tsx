import { Select, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconPlus } from "@tabler/icons-react";
import { Fragment, type ReactNode, useState } from "react";
import { type Notification, type Subscription, useAction, useOperation } from "@/api";
import { links } from "@/app/location";
import { type Column, DataTable, formatCount, Only, Section, TextLink } from "@/components";
import { groupLink } from "./groupLink";
import { PlaceToggle } from "./PlaceToggle";
import { SUGGESTIONS, TYPING_PAUSE_MS } from "./queries";
import { describe, occasion } from "./words";

const keyOf = (notification: Notification): string => String(notification.id);

function AddNotification({ onAdd, except }: { onAdd: (added: Notification) => void; except: Set<number> }): ReactNode {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const slice = { ...SUGGESTIONS, limit: SUGGESTIONS.limit + except.size };
  const found = useOperation("list_notifications", { search, slice }, { keepPrevious: true }).data?.rows ?? [];
  const offered = found.filter(({ id }) => !except.has(id));
  return (
    <Select
      aria-label="Add a notification"
      placeholder="Add a notification"
      leftSection={<IconPlus size={14} />}
      w={250}
      searchable
      nothingFoundMessage="No other process email or report"
      value={null}
      searchValue={typed}
      onSearchChange={setTyped}
      filter={({ options }) => options}
      data={offered.map((notification) => ({ value: keyOf(notification), label: describe(notification) }))}
      onChange={(key) => {
        const added = offered.find((notification) => keyOf(notification) === key);
        if (added) onAdd(added);
        setTyped("");
      }}
    />
  );
}

/** Everything that a person or a group gets. `entry` is the address or the group's name. */
export function Subscriptions({ entry, gets }: { entry: string; gets: Subscription[] }): ReactNode {
  const { mutate: setPlace } = useAction("set_place");
  const columns: Column<Subscription>[] = [
    {
      id: "what",
      header: "Process or report",
      cell: ({ notification: { kind, owner, title } }) => (
        <TextLink target={kind === "report" ? links.reports(owner) : links.process(owner, "emails")}>{title}</TextLink>
      ),
    },
    { id: "when", header: "Sent", width: 120, cell: ({ notification }) => occasion(notification) },
    {
      id: "why",
      header: "Because of",
      cell: ({ place: { direct, through } }) => (
        <>
          {direct && "Named directly"}
          {through.map(({ group }, index) => (
            <Fragment key={group}>
              {(direct || index > 0) && ", "}
              {index === 0 && (direct ? "group " : "Group ")}
              <TextLink target={groupLink(group)} underline="always">
                {group}
              </TextLink>
            </Fragment>
          ))}
        </>
      ),
    },
    {
      id: "field",
      header: "As",
      width: 126,
      cell: ({ notification, place }) => (
        <PlaceToggle
          who={entry}
          notification={notification}
          place={place}
          onChange={(field) => setPlace({ notification, entry, field })}
        />
      ),
    },
  ];
  return (
    <Section
      flush
      title="Gets"
      description={gets.length > 0 && formatCount(gets.length, "notification")}
      actions={
        <Only needs="recipient_admin">
          <AddNotification
            except={new Set(gets.map(({ notification }) => notification.id))}
            onAdd={(notification) => setPlace({ notification, entry, field: "to" })}
          />
        </Only>
      }
    >
      <DataTable
        label={`What ${entry} gets`}
        columns={columns}
        rows={gets}
        rowKey={({ notification }) => notification.id}
        maxHeight={360}
        empty={
          <Text c="dimmed" p="md">
            Nothing yet. Add a process's email or a report above.
          </Text>
        }
      />
    </Section>
  );
}

import { Group, SegmentedControl, Text } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { IconChevronLeft, IconChevronRight, IconMail, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type GridRow, type GridRows, useAction, useOperation, usePages } from "@/api";
import { links } from "@/app/location";
import {
  type Column,
  DataTable,
  EmptyState,
  formatNumber,
  IconButton,
  LinkButton,
  Loaded,
  SearchInput,
  Toolbar,
} from "@/components";
import { GroupFilter } from "./PeopleTab";
import { PlaceToggle } from "./PlaceToggle";
import { TwoLines } from "./parts";
import { EVERYONE, FIRST_PAGE, nextPage, rowsOf } from "./queries";
import classes from "./recipients.module.css";
import { occasion } from "./words";

const NAME_WIDTH = 200;
const COLUMN_WIDTH = 120;
const MOST_COLUMNS = 40;

export function GridTab(): ReactNode {
  const { ref, width } = useElementSize();
  const [rows, setRows] = useState<GridRows>("people");
  const [filter, setFilter] = useState(EVERYONE);
  const [{ search, offset }, setColumns] = useState({ search: "", offset: 0 });
  // As many as fit, so that names never scroll out of sight.
  const limit = Math.max(1, Math.min(MOST_COLUMNS, Math.floor((width - NAME_WIDTH - 20) / COLUMN_WIDTH)));
  const found = useOperation("list_notifications", width ? { search, slice: { offset, limit } } : undefined, {
    keepPrevious: true,
  });
  const { rows: notifications = [], total = 0 } = found.data ?? {};
  const query = { rows, filter, slice: FIRST_PAGE, notifications: notifications.map(({ id }) => id) };
  const pages = usePages("recipient_grid", query, { rows: rowsOf, next: nextPage });
  const { mutate: setPlace } = useAction("set_place");

  const columns: Column<GridRow>[] = [
    {
      id: "who",
      header: rows === "people" ? "Person" : "Group",
      width: NAME_WIDTH,
      cell: ({ entry, name, active }) => (
        <TwoLines large first={name || entry} second={active ? name && entry : "Inactive, gets no mail"} />
      ),
    },
    ...notifications.map<Column<GridRow>>((notification) => ({
      id: String(notification.id),
      header: <TwoLines first={notification.title} second={occasion(notification)} />,
      cell: ({ entry, places }) => (
        <PlaceToggle
          quiet
          who={entry}
          notification={notification}
          place={places.find(([id]) => id === notification.id)?.[1]}
          onChange={(field) => setPlace({ notification, entry, field })}
        />
      ),
    })),
  ];
  const turn = (by: number): void => setColumns({ search, offset: Math.max(0, offset + by) });
  const paging = (
    <>
      <SearchInput
        label="Search processes and reports"
        width={230}
        onSearch={(text) => setColumns({ search: text, offset: 0 })}
      />
      {(total > limit || offset > 0) && (
        <>
          <Text c="dimmed" ml="xs">
            {formatNumber(offset + 1)}–{formatNumber(offset + notifications.length)} of {formatNumber(total)}
          </Text>
          <IconButton
            icon={IconChevronLeft}
            label="Previous notifications"
            disabled={offset === 0}
            onClick={() => turn(-limit)}
          />
          <IconButton
            icon={IconChevronRight}
            label="Next notifications"
            disabled={offset + limit >= total}
            onClick={() => turn(limit)}
          />
        </>
      )}
    </>
  );
  const nothingToGet = search ? (
    <EmptyState icon={IconSearch} title="No process email or report matches">
      Try part of its name, or a word such as failure or report.
    </EmptyState>
  ) : (
    <EmptyState
      icon={IconMail}
      title="Nothing is sent yet"
      action={
        <LinkButton variant="default" target={links.processes()}>
          Open processes
        </LinkButton>
      }
    >
      Each email of a process, and each report, becomes a column here.
    </EmptyState>
  );
  const nobody = (
    <EmptyState icon={IconSearch} title={rows === "people" ? "Nobody to show" : "No group to show"}>
      Change the search, or add them under {rows === "people" ? "People" : "Groups"}.
    </EmptyState>
  );
  return (
    <div ref={ref} className={classes.fill}>
      <Toolbar actions={paging}>
        <SegmentedControl
          aria-label="Rows"
          data={[
            { value: "people", label: "People" },
            { value: "groups", label: "Groups" },
          ]}
          value={rows}
          onChange={(value) => setRows(value === "groups" ? "groups" : "people")}
        />
        <SearchInput
          label={`Search ${rows}`}
          width={200}
          onSearch={(text) => setFilter((old) => ({ ...old, search: text }))}
        />
        {rows === "people" && (
          <GroupFilter value={filter.group} onChange={(group) => setFilter({ ...filter, group })} />
        )}
      </Toolbar>
      <div className={classes.fill}>
        <Loaded query={found}>
          {() =>
            total === 0 ? (
              nothingToGet
            ) : (
              <Loaded query={pages}>
                {(people) => (
                  <DataTable
                    key={JSON.stringify([rows, filter])}
                    label="Who gets what"
                    columns={columns}
                    rows={people}
                    rowKey={({ entry }) => entry}
                    rowHeight={42}
                    paging={pages}
                    empty={nobody}
                  />
                )}
              </Loaded>
            )
          }
        </Loaded>
      </div>
      {total > 0 && (
        <Group className={classes.legend} gap="xs" c="dimmed" fz="xs">
          <span className={classes.key} data-through="false">
            To
          </span>
          Named directly
          <span className={classes.key} data-through="true">
            To
          </span>
          Through a group
          <Text span inherit ml="auto">
            Click To, Cc or Bcc to set it, and again to take it off. Nobody gets a mail twice.
          </Text>
        </Group>
      )}
    </div>
  );
}

import { Button, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconArrowBackUp, IconReplaceUser } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type Replacement, useAction, usePages } from "@/api";
import { type Column, confirm, DataTable, EmptyState, Loaded, notifySuccess, Only, Time } from "@/components";
import { FIRST_PAGE, nextPage, rowsOf } from "./queries";

export function UndoButton({ replacement: { id, leaver, successor } }: { replacement: Replacement }): ReactNode {
  const undo = useAction("undo_replacement", {
    onSuccess: ({ leaver, kept }) => {
      const title = `${leaver} has their places back`;
      if (kept.length === 0) notifySuccess(title);
      else notifications.show({ title, message: `${kept.join(". ")}.`, color: "yellow", autoClose: false });
    },
  });
  async function ask(): Promise<void> {
    const message = `${leaver} gets their groups and lists back from ${successor}. Changes made since then are kept.`;
    if (await confirm({ title: "Undo this replacement?", message, action: "Undo replacement" })) undo.mutate(id);
  }
  return (
    <Only needs="recipient_admin">
      <Button
        variant="default"
        size="xs"
        leftSection={<IconArrowBackUp size={14} />}
        loading={undo.isPending}
        onClick={ask}
      >
        Undo
      </Button>
    </Only>
  );
}

const COLUMNS: Column<Replacement>[] = [
  { id: "at", header: "When", width: 170, cell: ({ at }) => <Time value={at} /> },
  { id: "leaver", header: "Leaver", cell: ({ leaver }) => leaver },
  { id: "successor", header: "Successor", cell: ({ successor }) => successor },
  { id: "by", header: "By", width: 160, cell: ({ by }) => by },
  {
    id: "undo",
    header: "Undo",
    width: 210,
    cell: (row) =>
      row.undone ? (
        <Text span c="dimmed">
          Undone <Time value={row.undone} />
        </Text>
      ) : (
        <UndoButton replacement={row} />
      ),
  },
];

export function Replacements(): ReactNode {
  const pages = usePages("list_replacements", FIRST_PAGE, {
    rows: rowsOf,
    next: (page, slice) => nextPage(page, { slice })?.slice,
  });
  const empty = (
    <EmptyState icon={IconReplaceUser} title="Nobody has been replaced">
      When someone leaves, open them under People and choose Replace. Each replacement is listed here and can be undone.
    </EmptyState>
  );
  return (
    <Loaded query={pages}>
      {(rows) => (
        <DataTable
          label="Replacements"
          columns={COLUMNS}
          rows={rows}
          rowKey={({ id }) => id}
          paging={pages}
          empty={empty}
        />
      )}
    </Loaded>
  );
}

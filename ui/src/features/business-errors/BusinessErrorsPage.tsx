import { Button, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconAlertTriangle, IconCode, IconPlus } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type BusinessErrorInfo, useOperation } from "@/api";
import { useSearchParam } from "@/app/location";
import {
  CodeBlock,
  type Column,
  DataTable,
  EmptyState,
  formatNumber,
  LinkButton,
  Loaded,
  Only,
  Page,
  SearchInput,
  type Sort,
  Split,
  StatusBadge,
  Toolbar,
} from "@/components";
import { ErrorEditor } from "./ErrorEditor";
import { matches, NEW, NEW_ERROR } from "./registry";

const COLUMNS: Column<BusinessErrorInfo>[] = [
  {
    id: "number",
    header: "Number",
    width: 96,
    sortable: true,
    cell: ({ error }) => (
      <span title={`Ends the step as ${error.severity === "error" ? "failed" : "a warning"}`}>
        <StatusBadge plain status={error.severity === "error" ? "failed" : "warning"} label={String(error.number)} />
      </span>
    ),
  },
  { id: "message", header: "Message", cell: ({ error }) => <span title={error.message}>{error.message}</span> },
  {
    id: "runs",
    header: "Runs, 30 d",
    width: 108,
    align: "right",
    sortable: true,
    cell: ({ recent_runs }) => (recent_runs > 0 ? formatNumber(recent_runs) : "–"),
  },
];

export default function BusinessErrorsPage(): ReactNode {
  const errors = useOperation("list_business_errors", null);
  const [selected] = useSearchParam("number");
  const [showsScript, script] = useDisclosure();
  const isEmpty = errors.data?.length === 0 && selected !== NEW;
  const add = (
    <Only needs="architect">
      <LinkButton target={NEW_ERROR} variant={isEmpty ? "filled" : "default"} leftSection={<IconPlus size={14} />}>
        New business error
      </LinkButton>
    </Only>
  );
  const actions = (
    <>
      <Button variant="default" leftSection={<IconCode size={14} />} onClick={script.open}>
        Script for SQL Server
      </Button>
      {add}
    </>
  );
  return (
    <Page title="Business errors" meta={errors.data?.length || undefined} actions={!isEmpty && actions}>
      <Loaded query={errors}>
        {(all) =>
          isEmpty ? (
            <EmptyState icon={IconAlertTriangle} title="No business errors yet" action={add}>
              Give each known fault in your data a number, a message and advice. A step that raises the number then
              tells its reader what to do.
            </EmptyState>
          ) : (
            <Registry all={all} />
          )
        }
      </Loaded>
      <Modal opened={showsScript} onClose={script.close} title="Script for SQL Server" size={860}>
        <Script />
      </Modal>
    </Page>
  );
}

function Registry({ all }: { all: BusinessErrorInfo[] }): ReactNode {
  const [asked, select] = useSearchParam("number");
  // Kept, so that a colleague's new entry does not push aside the one being edited.
  const [firstShown] = useState(all[0]?.error.number);
  const fallback = all.find(({ error }) => error.number === firstShown) ?? all[0];
  const selected = asked ?? fallback?.error.number.toString();
  const [text, setText] = useState("");
  const [sort, setSort] = useState<Sort>({ by: "number", descending: false });
  const key = ({ error, recent_runs }: BusinessErrorInfo): number => (sort.by === "runs" ? recent_runs : error.number);
  const rows = all
    .filter(({ error }) => matches(error, text))
    .sort((a, b) => (key(a) - key(b)) * (sort.descending ? -1 : 1));

  const list = (
    <>
      <Toolbar>
        <SearchInput label="Search business errors" width="100%" onSearch={setText} />
      </Toolbar>
      <DataTable
        label="Business errors"
        columns={COLUMNS}
        rows={rows}
        rowKey={({ error }) => String(error.number)}
        selectedKey={selected}
        onOpen={({ error }) => select(String(error.number))}
        sort={sort}
        onSort={setSort}
        empty={
          <Text c="dimmed" p="lg">
            {all.length > 0 ? "Nothing matches. Try a number, a group or an application." : "None is saved yet."}
          </Text>
        }
      />
    </>
  );
  const editor = selected && <ErrorEditor key={selected} selected={selected} all={all} />;
  return <Split size="clamp(380px, 40%, 640px)" first={list} second={editor} />;
}

function Script(): ReactNode {
  const script = useOperation("business_error_script", null);
  return (
    <Stack gap="sm">
      <Text c="dimmed">
        It registers every message through sp_addmessage, so that T-SQL can raise one by its number. A system
        administrator runs it once on each server, and again after a change.
      </Text>
      <Loaded query={script}>{(text) => <CodeBlock label="Script" text={text} maxHeight="60vh" />}</Loaded>
    </Stack>
  );
}

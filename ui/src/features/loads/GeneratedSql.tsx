import { Button, Modal, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { useDebouncedValue, useDisclosure } from "@mantine/hooks";
import { IconCode, IconTableOptions } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type Step, useOperation } from "@/api";
import { CodeBlock, ErrorNotice, Loading } from "@/components";
import { TablePicker } from "../processes/forms/pickers";

function Script({ label, query }: { label: string; query: { data?: string; error: unknown } }): ReactNode {
  if (query.error) return <ErrorNotice error={query.error} />;
  return query.data === undefined ? (
    <Loading height={120} />
  ) : (
    <CodeBlock label={label} text={query.data} maxHeight="60vh" />
  );
}

export function ShowSql({ connection, step }: { connection: string | null; step: Step }): ReactNode {
  const [opened, dialog] = useDisclosure();
  const script = useOperation("generated_sql", opened && connection ? { connection, step } : undefined, {
    live: false,
  });
  return (
    <>
      <Button
        size="xs"
        variant="default"
        disabled={!connection}
        leftSection={<IconCode size={14} />}
        onClick={dialog.open}
      >
        Show the SQL
      </Button>
      <Modal opened={opened} title="Generated SQL" size={860} onClose={dialog.close}>
        <Stack gap="sm">
          <Text c="dimmed">
            Written anew for each run, from the tables as they are then. The test bench shows the counts.
          </Text>
          <Script label="Generated SQL" query={script} />
        </Stack>
      </Modal>
    </>
  );
}

interface DraftViewProps {
  connection: string | null;
  table: string | null;
  source: string | null;
}

export function DraftView(props: DraftViewProps): ReactNode {
  const [opened, dialog] = useDisclosure();
  const { connection, table } = props;
  return (
    <>
      <Button
        size="xs"
        variant="default"
        disabled={!connection || !table}
        leftSection={<IconTableOptions size={14} />}
        onClick={dialog.open}
      >
        Draft a staging view
      </Button>
      <Modal opened={opened} title={`A view shaped like ${table}`} size={720} onClose={dialog.close}>
        {connection && table && <ViewForm connection={connection} table={table} source={props.source} />}
      </Modal>
    </>
  );
}

function ViewForm({
  connection,
  table,
  source,
}: {
  connection: string;
  table: string;
  source: string | null;
}): ReactNode {
  const [form, setForm] = useState({ from: source ?? "", view: `${table.replaceAll('"', "")}_source` });
  const [{ from, view }] = useDebouncedValue(form, 300);
  const draft = useOperation(
    "draft_staging_view",
    { connection, table, from: from || null, view },
    { live: false, keepPrevious: true },
  );
  return (
    <Stack gap="sm">
      <SimpleGrid cols={2} spacing="sm">
        <TextInput
          label="View"
          value={form.view}
          onChange={(event) => setForm({ ...form, view: event.currentTarget.value })}
        />
        <TablePicker
          label="Reads from"
          connection={connection}
          value={form.from}
          onChange={(name) => setForm({ ...form, from: name })}
        />
      </SimpleGrid>
      <Script label="View definition" query={draft} />
      <Text c="dimmed">Fill in the NULLs, create the view, and make it this step's source.</Text>
    </Stack>
  );
}

import { Button, Group, Modal, Stack } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useAction } from "@/api";
import { ErrorNotice, SqlEditor, useConfirmInProduction } from "@/components";
import { useDialect } from "../processes/forms/useCompletion";

interface CreateTableProps {
  connection: string;
  drafted: string;
  onCreated: () => void;
  onClose: () => void;
}

export function CreateTable({ connection, drafted, onCreated, onClose }: CreateTableProps): ReactNode {
  const [sql, setSql] = useState(drafted);
  const confirm = useConfirmInProduction();
  const create = useAction("create_file_table", {
    quiet: true,
    success: "The table was created",
    onSuccess: () => {
      onCreated();
      onClose();
    },
  });

  async function submit(): Promise<void> {
    if (await confirm({ title: "Create the table?", action: "Create" })) create.mutate({ connection, sql });
  }

  return (
    <Modal opened title={`Create a table in ${connection}`} size={560} closeOnClickOutside={false} onClose={onClose}>
      <Stack gap="sm">
        <SqlEditor
          label="Statement"
          description="These types hold every value of the sample. Widen them, or add a key, as you see fit"
          height={260}
          dialect={useDialect(connection)}
          value={sql}
          onChange={setSql}
        />
        <ErrorNotice error={create.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button loading={create.isPending} onClick={() => void submit()}>
            Create
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

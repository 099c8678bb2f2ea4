import { Button, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { type ComparedObject, type Comparison, useAction } from "@/api";
import { CodeBlock, ErrorNotice, formatCount, Notice } from "@/components";
import { placeOf, titleOf } from "./objects";

interface PromoteDialogProps {
  to: string;
  comparison: Comparison;
  chosen: ComparedObject[];
  onClose: () => void;
  onStale: () => void;
  onPromoted: () => void;
}

export function PromoteDialog({ to, comparison, chosen, onClose, onStale, onPromoted }: PromoteDialogProps): ReactNode {
  const [folders, setFolders] = useState<Record<string, string>>({});
  const place = placeOf(comparison.to);
  const count = formatCount(chosen.length, "definition");
  const promote = useAction("promote", {
    quiet: true,
    success: `Promoted ${count} to ${place}`,
    onSuccess: () => {
      onClose();
      onPromoted();
    },
  });

  const newFolders = [...new Set(chosen.flatMap(({ new_folders }) => new_folders))];
  const about = (notes: (row: ComparedObject) => string[]): string =>
    chosen.flatMap((row) => notes(row).map((note) => `${titleOf(row.object)}: ${note}`)).join("\n");
  const [warnings, obstacles] = [about((row) => row.warnings), about((row) => row.obstacles)];
  const setFolder = (from: string, folder: string): void => setFolders({ ...folders, [from]: folder });
  const isReady = !obstacles && newFolders.every((from) => folders[from]?.trim());

  function submit(): void {
    promote.mutate({
      to,
      objects: chosen.map(({ object }) => object),
      folders: newFolders.map((from) => ({ from, to: folders[from] ?? "" })),
      fingerprint: comparison.fingerprint,
      dry_run: false,
    });
  }

  function compareAgain(): void {
    onClose();
    onStale();
  }

  return (
    <Modal opened title={`Promote ${count} to ${place}?`} size={620} onClose={onClose}>
      <Stack gap="sm">
        <CodeBlock
          label="To be promoted"
          maxHeight={140}
          text={chosen
            .map((row) => `${row.standing === "new" ? "Create" : "Change"}  ${titleOf(row.object)}`)
            .join("\n")}
        />
        {obstacles && <Notice tone="red">{obstacles}</Notice>}
        {warnings && <Notice tone="yellow">{warnings}</Notice>}
        {newFolders.map((from) => (
          <Group key={from} gap="xs" align="end" wrap="nowrap">
            <TextInput
              flex={1}
              label={`Folder in place of ${from}`}
              placeholder={`Its full path in ${place}`}
              styles={{ label: { overflowWrap: "anywhere" } }}
              value={folders[from] ?? ""}
              onChange={({ currentTarget }) => setFolder(from, currentTarget.value)}
            />
            <Button variant="default" aria-label={`Use the same: ${from}`} onClick={() => setFolder(from, from)}>
              Use the same
            </Button>
          </Group>
        ))}
        <Text c="dimmed">
          All or nothing. Connections, people, history and saved values in {place} stay as they are.
        </Text>
        <ErrorNotice error={promote.error} />
        <Group gap="xs" justify="end">
          <Button variant="default" data-autofocus onClick={onClose}>
            Cancel
          </Button>
          {promote.error?.kind === "conflict" ? (
            <Button onClick={compareAgain}>Compare again</Button>
          ) : (
            <Button
              color={comparison.to === "production" ? "red" : undefined}
              disabled={!isReady}
              loading={promote.isPending}
              onClick={submit}
            >
              Promote to {place}
            </Button>
          )}
        </Group>
      </Stack>
    </Modal>
  );
}

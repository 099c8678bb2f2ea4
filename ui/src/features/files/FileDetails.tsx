import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type FileLoad, useAction } from "@/api";
import { links } from "@/app/location";
import { confirm, Duration, Facts, formatCount, formatNumber, Notice, Only, TextLink, Time } from "@/components";
import { FileStatusBadge } from "./columns";
import classes from "./files.module.css";

export function FileDetails({ file, onClose }: { file: FileLoad; onClose: () => void }): ReactNode {
  const reload = useAction("reload_file", { success: (outcome) => outcome, onSuccess: onClose });
  const counted = (rows: number): string | undefined => (file.status === "loaded" ? formatNumber(rows) : undefined);
  const paths = { Folder: file.folder, "Archived as": file.archived_as, "Rejected rows": file.rejects_file };

  async function askToReload(): Promise<void> {
    const message = `The next run loads it into ${file.table} again. Unless the step replaces all rows, or you delete this file's rows first, they will be there twice.`;
    if (await confirm({ title: `Load ${file.name} again?`, message, action: "Load again", danger: true })) {
      reload.mutate(file.id);
    }
  }

  return (
    <Modal opened title={file.name} size={640} onClose={onClose}>
      <Stack gap="md">
        <Facts
          items={{
            Status: <FileStatusBadge file={file} />,
            Run: <TextLink target={links.run(file.run)}>{`Run ${file.run}`}</TextLink>,
            Step: file.step,
            Table: file.table,
            Started: <Time value={file.started} />,
            Took: file.ended ? <Duration start={file.started} end={file.ended} /> : undefined,
            Size: formatCount(file.size, "byte"),
            Read: counted(file.read),
            Loaded: counted(file.loaded),
            Rejected: counted(file.rejected),
            "Reload asked by": file.reload_by ?? undefined,
          }}
        />
        {file.message && (
          <Notice tone={file.status === "failed" ? "red" : file.rejected > 0 ? "yellow" : "blue"}>
            {file.message}
          </Notice>
        )}
        {Object.entries(paths).map(
          ([label, path]) =>
            path && (
              <div key={label}>
                <Text size="xs" c="dimmed">
                  {label}
                </Text>
                <div className={classes.path}>{path}</div>
              </div>
            ),
        )}
        <Group justify="flex-end" gap="xs">
          {file.hash !== null && (
            <Only needs="operator">
              <Button variant="default" loading={reload.isPending} onClick={() => void askToReload()}>
                Load again
              </Button>
            </Only>
          )}
          <Button variant="default" data-autofocus onClick={onClose}>
            Close
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

import { Button, Group, Modal, Stack } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { type ReactNode, useEffect } from "react";
import { pickPath, useAction } from "@/api";
import { CodeBlock, ErrorNotice, Loading, notifyError } from "@/components";

const EXTENSION = navigator.userAgent.includes("Windows") ? "ps1" : "sh";

export function ScriptDialog({ onClose }: { onClose: () => void }): ReactNode {
  // An action, so that a script is never shown from an earlier check.
  const { mutate: write, data: text, error } = useAction("cleanup_script", { quiet: true });
  useEffect(() => write(null), [write]);
  const saving = useAction("save_cleanup_script", { success: "Script saved", onSuccess: onClose });

  async function save(): Promise<void> {
    const fileName = `clean-up.${EXTENSION}`;
    const file = await pickPath({ mode: "save", title: "Save the script", extensions: [EXTENSION], fileName });
    if (file !== null && text !== undefined) saving.mutate({ file, text });
  }

  return (
    <Modal opened title="Clean-up script" size={900} onClose={onClose}>
      <Stack gap="sm">
        Every line is commented out, so the script does nothing until someone has reviewed it.
        <ErrorNotice error={error} />
        {text !== undefined ? <CodeBlock label="Script" text={text} /> : !error && <Loading height={120} />}
        <Group justify="flex-end" gap="xs">
          <Button
            leftSection={<IconDownload size={14} />}
            disabled={text === undefined}
            loading={saving.isPending}
            onClick={() => save().catch(notifyError)}
          >
            Save to file
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

import { Button } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy, IconDownload } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { pickPath, useAction } from "@/api";
import { Loaded, Notice, notifyError, SqlEditor, Toolbar } from "@/components";

interface ScriptProps {
  label: string;
  /** Without the extension. */
  fileName: string;
  query: { data: string | undefined; error: unknown; refetch: () => unknown };
  /** What the script is for, and where to run it. */
  advice: ReactNode;
  /** Shown in place of the script. */
  obstacle?: ReactNode;
  /** The choices that shape it. */
  children: ReactNode;
}

/** A generated script to read, copy or save. */
export function Script({ label, fileName, query, advice, obstacle, children }: ScriptProps): ReactNode {
  const { copy, copied, error } = useClipboard();
  const save = useAction("save_script", { success: "Script saved" });
  // After a failed refresh the last script is out of date.
  const text = obstacle || query.error ? undefined : query.data;

  async function saveAs(): Promise<void> {
    const name = `${fileName.replace(/[^\p{L}\p{N}._-]+/gu, "_")}.sql`;
    const path = await pickPath({ mode: "save", title: "Save the script", extensions: ["sql"], fileName: name });
    if (path !== null && text !== undefined) save.mutate({ path, text });
  }

  const actions = (
    <>
      <Button
        variant="default"
        disabled={text === undefined}
        leftSection={copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
        onClick={() => copy(text)}
      >
        {error ? "Could not copy" : copied ? "Copied" : "Copy"}
      </Button>
      <Button
        variant="default"
        disabled={text === undefined}
        loading={save.isPending}
        leftSection={<IconDownload size={14} />}
        onClick={() => saveAs().catch(notifyError)}
      >
        Save to file
      </Button>
    </>
  );
  return (
    <>
      <Toolbar actions={actions}>{children}</Toolbar>
      {obstacle || (
        <>
          <Notice banner>{advice}</Notice>
          <Loaded query={{ data: text, error: query.error, refetch: query.refetch }}>
            {(script) => <SqlEditor key={script} label={label} value={script} dialect="mssql" />}
          </Loaded>
        </>
      )}
    </>
  );
}

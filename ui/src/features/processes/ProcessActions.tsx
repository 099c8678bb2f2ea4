import { ActionIcon, Button, Menu } from "@mantine/core";
import {
  IconAdjustments,
  IconCopy,
  IconDots,
  IconFileExport,
  IconLock,
  IconLockOpen,
  IconPlayerPlay,
  IconTrash,
} from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type Process, pickPath, useAction } from "@/api";
import { links } from "@/app/location";
import { confirm, IconButton, notifyError, Only, SaveButtons, useCan, useEnvironment, useShortcut } from "@/components";
import { processNamed } from "./definition";
import { CreateProcess } from "./NewProcess";
import { useRunStarter } from "./start/useRunStarter";
import type { ProcessDraft } from "./useProcessDraft";

interface ActionsProps {
  process: Process;
  locked: boolean;
  draft: ProcessDraft;
}

export function ProcessActions({ process, locked, draft }: ActionsProps): ReactNode {
  const { name } = process;
  const navigate = useNavigate();
  const environment = useEnvironment();
  const canRun = useCan("operator");
  const starter = useRunStarter();
  const [copying, setCopying] = useState(false);
  const lock = useAction("set_lock");
  const exporting = useAction("export_definitions", { success: `Exported ${name}` });
  const deleting = useAction("delete_definition", {
    success: `Deleted ${name}`,
    onSuccess: () => {
      draft.reset();
      return navigate(links.processes());
    },
  });

  /** What runs is what is on screen, so changes are saved first. */
  async function saveThen(start: (process: string) => unknown): Promise<void> {
    const savedName = draft.value.name;
    if (!draft.dirty || (await draft.save())) start(savedName);
  }
  // Saving a new name opens another page, which would close the run's dialog.
  const isRenamed = draft.value.name !== name;
  useShortcut("mod+Enter", () => {
    if (canRun && !isRenamed && !document.querySelector('[role="dialog"]')) void saveThen(starter.run);
  });

  async function exportToFile(): Promise<void> {
    const file = await pickPath({ mode: "save", title: "Export", extensions: ["toml"], fileName: `${name}.toml` });
    if (file) exporting.mutate({ process: name, file });
  }

  async function remove(): Promise<void> {
    const title = environment === "production" ? `Delete ${name} from production?` : `Delete ${name}?`;
    const message = "Its steps and emails are deleted with it. Its past runs stay in the history.";
    if (await confirm({ title, message, action: "Delete", danger: true })) deleting.mutate(processNamed(name));
  }

  return (
    <>
      {(draft.dirty || draft.lacks) && <SaveButtons draft={draft} />}
      <Only needs="operator">
        <Button
          variant={draft.dirty ? "default" : "filled"}
          title="Ctrl+Enter"
          leftSection={<IconPlayerPlay size={14} />}
          disabled={isRenamed}
          loading={starter.starting}
          onClick={() => saveThen(starter.run)}
        >
          {draft.dirty ? "Save and run" : "Run"}
        </Button>
        <IconButton
          icon={IconAdjustments}
          label="Run with options"
          disabled={isRenamed}
          onClick={() => saveThen((saved) => starter.open({ process: saved }))}
        />
        <IconButton
          icon={locked ? IconLockOpen : IconLock}
          label={locked ? "Unlock" : "Lock against new runs"}
          onClick={() => lock.mutate({ process: name, locked: !locked })}
        />
      </Only>
      <Menu>
        <Menu.Target>
          <ActionIcon aria-label="More actions">
            <IconDots size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Only needs="architect">
            <Menu.Item leftSection={<IconCopy size={14} />} disabled={draft.dirty} onClick={() => setCopying(true)}>
              Duplicate
            </Menu.Item>
          </Only>
          <Menu.Item
            leftSection={<IconFileExport size={14} />}
            disabled={draft.dirty}
            onClick={() => exportToFile().catch(notifyError)}
          >
            Export to a file
          </Menu.Item>
          {draft.dirty && <Menu.Label>Save first to duplicate or export</Menu.Label>}
          <Only needs="architect">
            <Menu.Divider />
            <Menu.Item color="red" leftSection={<IconTrash size={14} />} onClick={remove}>
              Delete
            </Menu.Item>
          </Only>
        </Menu.Dropdown>
      </Menu>
      {starter.dialog}
      {copying && (
        <CreateProcess
          title={`Duplicate ${name}`}
          start={{ ...process, name: `${name}_copy` }}
          onClose={() => setCopying(false)}
        />
      )}
    </>
  );
}

import { Button, Group, Modal, Stack } from "@mantine/core";
import { type ReactNode, useEffect, useState } from "react";
import { ReadOnlyBadge } from "../access";
import { ErrorNotice } from "../states";
import type { Draft } from "./useDraft";

type Controls = Pick<Draft<unknown>, "lacks" | "dirty" | "saving" | "error" | "save" | "confirmLeave">;

/** Discard and Save, for a header. `isNew` allows saving before anything is changed. */
export function SaveButtons({ draft, isNew = false }: { draft: Controls; isNew?: boolean }): ReactNode {
  if (draft.lacks) return <ReadOnlyBadge needs={draft.lacks} />;
  return (
    <>
      {draft.dirty && (
        <Button variant="subtle" color="gray" disabled={draft.saving} onClick={draft.confirmLeave}>
          Discard
        </Button>
      )}
      <Button title="Ctrl+S" disabled={!draft.dirty && !isNew} loading={draft.saving} onClick={draft.save}>
        Save
      </Button>
    </>
  );
}

interface FormModalProps {
  title: string;
  draft: Controls;
  onClose: () => void;
  action?: string;
  /** Left of the buttons, such as a Test button. */
  extra?: ReactNode;
  size?: number | string;
  children: ReactNode;
}

/** A form in a dialog, open while it is mounted. Enter saves, and closing it with changes asks first. */
export function FormModal({
  title,
  draft,
  onClose,
  action = "Save",
  extra,
  size,
  children,
}: FormModalProps): ReactNode {
  // Mantine returns the focus only when a dialog closes while it stays mounted.
  const [opener] = useState(document.activeElement);
  useEffect(() => () => (opener as HTMLElement | null)?.focus(), [opener]);

  async function close(): Promise<void> {
    if (await draft.confirmLeave()) onClose();
  }
  return (
    <Modal opened title={title} size={size ?? 480} onClose={close}>
      <form
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          void draft.save();
        }}
      >
        <Stack gap="sm">
          {children}
          <ErrorNotice error={draft.error} />
          <Group gap="xs" mt="xs">
            {extra}
            <Button variant="default" ml="auto" onClick={close}>
              {draft.lacks ? "Close" : "Cancel"}
            </Button>
            {draft.lacks ? (
              <ReadOnlyBadge needs={draft.lacks} />
            ) : (
              <Button type="submit" loading={draft.saving}>
                {action}
              </Button>
            )}
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

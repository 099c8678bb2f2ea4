import { Button, Group, Modal, Stack } from "@mantine/core";
import { type ReactNode, useSyncExternalStore } from "react";
import { useEnvironment } from "./environment";
import { Notice } from "./states";

interface Question {
  title: string;
  message?: ReactNode;
  /** The verb on the button, such as "Delete". */
  action: string;
  cancel?: string;
  danger?: boolean;
  /** In pixels, for a message that holds a difference. */
  width?: number;
}

let asked: { question: Question; resolve: (agreed: boolean) => void } | undefined;
let notifyHost: (() => void) | undefined;

function subscribe(notify: () => void): () => void {
  notifyHost = notify;
  return () => {
    notifyHost = undefined;
  };
}

function answer(agreed: boolean): void {
  asked?.resolve(agreed);
  asked = undefined;
  notifyHost?.();
}

/** Asks in a dialog, and resolves with whether the user agreed. */
export function confirm(question: Question): Promise<boolean> {
  answer(false);
  return new Promise((resolve) => {
    asked = { question, resolve };
    notifyHost?.();
  });
}

/** Like `confirm`, but agrees at once outside production. */
export function useConfirmInProduction(): (question: Question) => Promise<boolean> {
  const environment = useEnvironment();
  return async (question) =>
    environment !== "production" ||
    confirm({
      danger: true,
      ...question,
      message: (
        <Stack gap="sm">
          <Notice tone="red" title="This is the production catalog." />
          {question.message}
        </Stack>
      ),
    });
}

// Mantine closes every open dialog on Escape unless the focused element says otherwise; only this one should close.
const ownsEscape = { "data-mantine-stop-propagation": true };

export function ConfirmHost(): ReactNode {
  const question = useSyncExternalStore(subscribe, () => asked?.question);
  return (
    <Modal
      opened={question !== undefined}
      title={question?.title}
      size={question?.width ?? 420}
      zIndex={250}
      yOffset={question?.width ? "8vh" : "20vh"}
      withCloseButton={false}
      transitionProps={{ duration: 0 }}
      attributes={{ content: ownsEscape }}
      onClose={() => answer(false)}
      onKeyDown={(event) => event.key === "Escape" && answer(false)}
    >
      {question?.message}
      <Group justify="flex-end" gap="xs" mt="lg">
        <Button variant="default" data-autofocus {...ownsEscape} onClick={() => answer(false)}>
          {question?.cancel ?? "Cancel"}
        </Button>
        <Button color={question?.danger ? "red" : undefined} {...ownsEscape} onClick={() => answer(true)}>
          {question?.action}
        </Button>
      </Group>
    </Modal>
  );
}

import { Anchor, Button, Group, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { DiffView, ErrorNotice, formatCount, Notice } from "@/components";
import { type ProcessDraft, stepOfPath } from "./useProcessDraft";

const LISTED_PROBLEMS = 3;

/** Why the last save was refused, with the way on. */
export function SaveProblems({ draft, onShow }: { draft: ProcessDraft; onShow: (path: string) => void }): ReactNode {
  const { error } = draft;
  if (error?.kind === "conflict") return <Conflict draft={draft} message={error.message} />;
  if (!error?.problems.length) return <ErrorNotice banner error={error} />;

  const unlisted = error.problems.length - LISTED_PROBLEMS;
  return (
    <Notice banner tone="red" title="Not saved.">
      {error.problems.slice(0, LISTED_PROBLEMS).map(({ path, message }) => {
        const position = stepOfPath(path);
        const place = position === undefined ? "Settings" : draft.value.step[position]?.name || `Step ${position + 1}`;
        return (
          <div key={path + message}>
            <Anchor component="button" inherit c="inherit" underline="always" onClick={() => onShow(path)}>
              {place}
            </Anchor>
            : {message}
          </div>
        );
      })}
      {unlisted > 0 && <div>and {formatCount(unlisted, "more problem")}</div>}
    </Notice>
  );
}

function Conflict({ draft, message }: { draft: ProcessDraft; message: string }): ReactNode {
  const [sentence, ...difference] = message.split("\n");
  return (
    <Notice banner tone="red" title="Not saved.">
      {sentence}
      <Stack gap="xs" mt="xs">
        {difference.length > 0 && <DiffView label="Difference" text={difference.join("\n")} maxHeight={150} />}
        <Group gap="xs">
          <Button size="xs" variant="default" onClick={draft.confirmLeave}>
            Keep theirs
          </Button>
          <Button size="xs" variant="default" onClick={draft.overwrite}>
            Overwrite with mine
          </Button>
        </Group>
      </Stack>
    </Notice>
  );
}

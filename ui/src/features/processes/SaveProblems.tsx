import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { ErrorNotice, formatCount, Notice } from "@/components";
import { type ProcessDraft, stepOfPath } from "./useProcessDraft";

const LISTED_PROBLEMS = 3;

/** Why the last save was refused, with the way on. */
export function SaveProblems({ draft, onShow }: { draft: ProcessDraft; onShow: (path: string) => void }): ReactNode {
  const { error } = draft;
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

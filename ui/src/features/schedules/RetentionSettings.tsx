import { Group, NumberInput, Radio, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { call, useOperation } from "@/api";
import {
  confirm,
  Editable,
  ErrorNotice,
  formatCount,
  Loaded,
  Pane,
  SaveButtons,
  Section,
  useDraft,
} from "@/components";

const SUGGESTED_DAYS = 365;

export default function RetentionSettings(): ReactNode {
  return <Loaded query={useOperation("get_retention", null)}>{(days) => <RetentionForm stored={days} />}</Loaded>;
}

async function saveIfAgreed(days: number | null): Promise<void> {
  const runs = days === null ? 0 : await call("runs_past_retention", days);
  const question = {
    title: `Delete ${formatCount(runs, "old run")}?`,
    message: "The scheduler deletes them, with their steps, messages and mail. This cannot be undone.",
    action: "Save and delete",
    danger: true,
  };
  if (runs === 0 || (await confirm(question))) await call("set_retention", days);
}

function RetentionForm({ stored }: { stored: number | null }): ReactNode {
  const draft = useDraft({
    needs: "architect",
    saved: { keep: stored === null ? "everything" : "days", days: (stored ?? SUGGESTED_DAYS) as number | null },
    onSave: ({ keep, days }) => saveIfAgreed(keep === "days" ? (days ?? 0) : null),
  });
  return (
    <Pane narrow>
      <Section title="History" actions={<SaveButtons draft={draft} />}>
        <Editable needs="architect">
          <Stack gap="sm">
            <Radio.Group aria-label="How long to keep history" {...draft.text("keep")}>
              <Group gap="lg">
                <Radio value="everything" label="Keep everything" />
                <Radio value="days" label="Delete old runs" />
              </Group>
            </Radio.Group>
            {draft.value.keep === "days" && (
              <NumberInput label="Days to keep" w={240} min={1} allowDecimal={false} {...draft.number("days")} />
            )}
            <Text c="dimmed">
              The scheduler deletes old runs a few at a time, with their steps, messages, data errors, due times and
              mail. It always keeps each process's latest run, runs that are still going, and mail that is waiting to be
              sent.
            </Text>
            {!draft.errorAt("days") && <ErrorNotice error={draft.error} />}
          </Stack>
        </Editable>
      </Section>
    </Pane>
  );
}

// How every form saves, so that two people's changes to one definition both survive.
import { Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type ApiError, call, type MergedSave, type SaveDefinition, type Stored } from "@/api";
import { toApiError } from "@/api/errors";
import { confirm, DiffView, Notice, Time } from "@/components";

/** After someone else's change, it shows that change and offers to save both. */
export async function saveDefinition(save: SaveDefinition): Promise<Stored> {
  try {
    return await call("save_definition", save);
  } catch (thrown) {
    if (toApiError(thrown).kind !== "conflict" || save.replaces === null) throw thrown;
  }
  const merged = await call("merge_stale_save", save);
  const { definition, replaces, clashes } = merged;
  const isAgreed = await confirm({
    title: `${save.replaces.name} was ${replaces ? "changed" : "deleted"} after you opened it`,
    message: <BothChanges merged={merged} />,
    action: !replaces
      ? "Create it again"
      : clashes.length > 0
        ? "Save, with mine where we differ"
        : "Save both changes",
    cancel: "Keep editing",
    width: 680,
  });
  if (isAgreed) return saveDefinition({ definition, replaces });
  const message = "Not saved: someone else changed it after you opened it. Save again to combine the two changes.";
  throw { kind: "conflict", message, problems: [] } satisfies ApiError;
}

function BothChanges({ merged: { entries, their_diff, diff, clashes, replaces } }: { merged: MergedSave }): ReactNode {
  const who = [...new Set(entries.map(({ by }) => by))].join(", ") || "Someone else";
  return (
    <Stack gap="xs">
      <Text fw={600}>
        {who} did this{" "}
        {entries[0] && (
          <Text span c="dimmed" fw={400}>
            <Time relative value={entries[0].at} />
          </Text>
        )}
      </Text>
      <DiffView label="Their change" text={their_diff} maxHeight={150} />
      <Text fw={600}>Saving now does this</Text>
      {diff ? (
        <DiffView label="Your change" text={diff} maxHeight={150} />
      ) : (
        <Text c="dimmed">Nothing more: they made the same change.</Text>
      )}
      {replaces && clashes.length > 0 && (
        <Notice tone="yellow" title={`You both changed ${clashes.join(", ")}.`}>
          Saving keeps yours there. Theirs stays in the audit trail, and can be restored.
        </Notice>
      )}
    </Stack>
  );
}

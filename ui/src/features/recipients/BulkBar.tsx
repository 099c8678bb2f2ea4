import { Button, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { type BulkAction, useAction } from "@/api";
import { confirm, formatCount, Toolbar } from "@/components";
import { ActionDialog, GroupInput } from "./parts";
import type { Selection } from "./useSelection";

const GROUP_ACTIONS = { join: "Add to group", leave: "Remove from group" };

export function BulkBar({ selection }: { selection: Selection }): ReactNode {
  const [asking, setAsking] = useState<keyof typeof GROUP_ACTIONS | null>(null);
  const [group, setGroup] = useState("");
  const edit = useAction("edit_people", {
    success: (count) =>
      count === 0 ? "Nobody needed this change" : `Changed ${formatCount(count, "person", "people")}`,
    onSuccess: () => selection.setAll(false),
  });
  const chosen = formatCount(selection.count, "person", "people");
  const apply = (action: BulkAction): void => edit.mutate({ people: selection.people, action });

  async function deactivate(): Promise<void> {
    const message = "They keep their groups and lists, and get no mail until they are activated again.";
    if (await confirm({ title: `Deactivate ${chosen}?`, message, action: "Deactivate" })) apply({ kind: "deactivate" });
  }
  async function remove(): Promise<void> {
    const message = "They leave every group and list. Deactivating keeps their places.";
    if (await confirm({ title: `Delete ${chosen}?`, message, action: "Delete", danger: true }))
      apply({ kind: "delete" });
  }
  const actions: [string, () => unknown][] = [
    [GROUP_ACTIONS.join, () => setAsking("join")],
    [GROUP_ACTIONS.leave, () => setAsking("leave")],
    ["Activate", () => apply({ kind: "activate" })],
    ["Deactivate", deactivate],
    ["Delete", remove],
  ];
  const clear = (
    <Button variant="subtle" color="gray" onClick={() => selection.setAll(false)}>
      Clear selection
    </Button>
  );
  return (
    <Toolbar actions={clear}>
      <Text fw={600} mr="xs" role="status">
        {chosen} selected
      </Text>
      {actions.map(([label, run]) => (
        <Button key={label} variant="default" disabled={edit.isPending} onClick={run}>
          {label}
        </Button>
      ))}
      {asking && (
        <ActionDialog
          title={`${GROUP_ACTIONS[asking]}: ${chosen}`}
          action={GROUP_ACTIONS[asking]}
          ready={group.trim() !== ""}
          working={edit.isPending}
          onSubmit={() => apply({ kind: asking, group })}
          onClose={() => setAsking(null)}
        >
          <GroupInput
            label="Group"
            description={asking === "join" ? "A new name makes a new group." : undefined}
            data-autofocus
            value={group}
            onChange={setGroup}
          />
        </ActionDialog>
      )}
    </Toolbar>
  );
}

import { Group, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import type { ComparedObject, ObjectId } from "@/api";
import { DiffView, formatCount, Notice, Pane } from "@/components";
import { KIND_LABELS } from "../health/findings";
import { isPromotable, StandingBadge, titleOf } from "./objects";

/** "2 processes, 1 report". */
function tally(objects: ObjectId[]): string {
  const kinds = [...new Set(objects.map(({ kind }) => kind))];
  const counted = kinds.map((kind) => {
    const noun = KIND_LABELS[kind].toLowerCase();
    const count = objects.filter((object) => object.kind === kind).length;
    return formatCount(count, noun, kind === "process" ? "processes" : undefined);
  });
  return counted.join(", ");
}

export function ObjectDetail({ compared, place }: { compared: ComparedObject; place: string }): ReactNode {
  const { object, standing, diff, needs, kept, warnings, new_folders, obstacles } = compared;
  const effect = {
    new: `Promoting creates it in ${place}.`,
    changed: `Promoting makes this change in ${place}.`,
    same: `There is nothing to promote to ${place}.`,
    only_in_target: `It is only in ${place}. A promotion never deletes anything.`,
  }[standing];

  const notes = [...kept, ...new_folders.map((folder) => `You will be asked for the folder in place of ${folder}`)];
  return (
    <Pane>
      <div>
        <Group gap="xs" mb={4}>
          <Title order={2}>{titleOf(object)}</Title>
          <StandingBadge standing={standing} />
        </Group>
        <Text c="dimmed">
          {effect}
          {needs.length > 0 && ` Ticking it also ticks what it needs: ${tally(needs)}.`}
        </Text>
      </div>
      {obstacles.length > 0 && <Notice tone="red">{obstacles.join("\n")}</Notice>}
      {warnings.length > 0 && <Notice tone="yellow">{warnings.join("\n")}</Notice>}
      {notes.length > 0 && <Notice>{notes.join("\n")}</Notice>}
      {isPromotable(compared) && <DiffView label={`Difference in ${titleOf(object)}`} text={diff} maxHeight="none" />}
    </Pane>
  );
}

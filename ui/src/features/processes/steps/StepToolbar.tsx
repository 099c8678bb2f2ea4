import { Button, Text } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconCopy, IconFlask, IconTrash } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Step } from "@/api";
import { links } from "@/app/location";
import { confirm, formatNumber, IconButton, Only, Toolbar } from "@/components";
import type { ProcessDraft } from "../useProcessDraft";
import { kindOf, labelOf } from "./words";

interface StepToolbarProps {
  draft: ProcessDraft;
  step: Step;
  position: number;
  onMove: (to: number) => void;
  onDuplicate: () => void;
  onRemove: () => void;
}

export function StepToolbar({ draft, step, position, onMove, onDuplicate, onRemove }: StepToolbarProps): ReactNode {
  const navigate = useNavigate();
  const count = draft.value.step.length;

  async function tryInBench(): Promise<void> {
    if (!draft.dirty || (await draft.save())) await navigate(links.bench(draft.value.name, step.name));
  }

  async function remove(): Promise<void> {
    const title = `Remove ${labelOf(step, position)}?`;
    const message = "Steps that wait for it will wait for the steps before it instead.";
    if (await confirm({ title, message, action: "Remove", danger: true })) onRemove();
  }

  const actions = (
    <>
      <Only needs="developer">
        <Button variant="default" leftSection={<IconFlask size={14} />} onClick={tryInBench}>
          {draft.dirty ? "Save and try in test bench" : "Try in test bench"}
        </Button>
      </Only>
      <Only needs="architect">
        <IconButton
          icon={IconArrowUp}
          label="Move earlier"
          disabled={position === 0}
          onClick={() => onMove(position - 1)}
        />
        <IconButton
          icon={IconArrowDown}
          label="Move later"
          disabled={position === count - 1}
          onClick={() => onMove(position + 1)}
        />
        <IconButton icon={IconCopy} label="Duplicate step" onClick={onDuplicate} />
        <IconButton icon={IconTrash} label="Remove step" onClick={remove} />
      </Only>
    </>
  );
  return (
    <Toolbar actions={actions}>
      <Text fw={600}>{kindOf(step.kind)?.label ?? step.kind}</Text>
      <Text c="dimmed">
        Step {formatNumber(position + 1)} of {formatNumber(count)}
      </Text>
    </Toolbar>
  );
}

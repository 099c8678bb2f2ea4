import { Button } from "@mantine/core";
import { useCallbackRef } from "@mantine/hooks";
import { IconSitemap } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type Step, useOperation } from "@/api";
import { STEP_KINDS } from "@/app/stepRegistry";
import { EmptyState, Split } from "@/components";
import { unusedName } from "../definition";
import type { ProcessDraft } from "../useProcessDraft";
import { insertAfter, type PlacedStep, remove, setWaitsFor, swapWithNext } from "./order";
import { StepForm } from "./StepForm";
import { StepGraph } from "./StepGraph";
import { StepToolbar } from "./StepToolbar";

interface StepsTabProps {
  process: string;
  draft: ProcessDraft;
  selected: number;
  onSelect: (position: number) => void;
}

export function StepsTab({ process, draft, selected, onSelect }: StepsTabProps): ReactNode {
  const steps = draft.value.step;
  const position = Math.max(0, Math.min(selected, steps.length - 1));
  const step = steps[position];
  const blanks = useOperation("blanks", null, { live: false }).data?.steps;
  // Another step can move into the selected position, and must not inherit the editor's undo history.
  const [rearranged, setRearranged] = useState({ count: 0, added: false });

  function rearrange(next: PlacedStep[], show: number, added = false): void {
    draft.update((value) => ({ ...value, step: next }));
    setRearranged({ count: rearranged.count + 1, added });
    onSelect(show);
  }

  function insert(template: Step, stem: string): void {
    const after = step ? position : -1;
    rearrange(insertAfter(steps, after, { ...template, name: unusedName(stem, steps) }), after + 1, true);
  }

  function add(kind: Step["kind"]): void {
    const blank = blanks?.find((one) => one.kind === kind);
    if (blank) insert(blank, kind);
  }

  const graphEvents = {
    onAdd: useCallbackRef(add),
    onSelect: useCallbackRef((chosen: number) => {
      setRearranged({ ...rearranged, added: false });
      onSelect(chosen);
    }),
    onWaitsFor: useCallbackRef((to: number, waitsFor: number[]) =>
      draft.update((value) => ({ ...value, step: setWaitsFor(value.step, to, waitsFor) })),
    ),
  };

  if (!step) {
    const buttons = STEP_KINDS.map(({ kind, label, description, icon: Icon }) => (
      <Button
        key={kind}
        variant="default"
        title={description}
        leftSection={<Icon size={14} />}
        disabled={!blanks}
        onClick={() => add(kind)}
      >
        {label}
      </Button>
    ));
    return (
      <EmptyState icon={IconSitemap} title="Add the first step" action={!draft.lacks && buttons}>
        Steps run one after another, or side by side where you allow it. What should this one do?
      </EmptyState>
    );
  }

  const first = <StepGraph steps={steps} problems={draft.error?.problems} position={position} {...graphEvents} />;
  const second = (
    <>
      <StepToolbar
        draft={draft}
        step={step}
        position={position}
        onMove={(to) => rearrange(swapWithNext(steps, Math.min(position, to)), to)}
        onDuplicate={() => insert(step, step.name)}
        onRemove={() => rearrange(remove(steps, position), position - 1)}
      />

      <StepForm
        key={`${position}-${rearranged.count}`}
        process={process}
        draft={draft}
        step={step}
        position={position}
        isNew={rearranged.added}
      />
    </>
  );
  return <Split size="clamp(380px, 38%, 760px)" first={first} second={second} />;
}

import { Button, Menu, Select, Text } from "@mantine/core";
import { IconPlus, IconSitemap } from "@tabler/icons-react";
import { type ReactNode, useMemo, useState } from "react";
import { type Step, useOperation } from "@/api";
import { STEP_KINDS } from "@/app/stepRegistry";
import { EmptyState, Graph, type GraphEdge, type GraphNode, notifyError, Split, Toolbar } from "@/components";
import { unusedName } from "../definition";
import { type ProcessDraft, stepOfPath } from "../useProcessDraft";
import { downstream, insertAfter, type PlacedStep, remove, setWaitsFor, swapWithNext } from "./order";
import { StepForm } from "./StepForm";
import { StepToolbar } from "./StepToolbar";
import { kindOf, labelOf } from "./words";

/** More than fit the graph at a readable size. */
const STEPS_IN_VIEW = 8;

interface StepsTabProps {
  process: string;
  draft: ProcessDraft;
  selected: number;
  onSelect: (position: number) => void;
}

function toGraph(steps: PlacedStep[], problems: { path: string }[] = []): { nodes: GraphNode[]; edges: GraphEdge[] } {
  const invalid = new Set(problems.map(({ path }) => stepOfPath(path)));
  return {
    nodes: steps.map((step, position) => ({
      id: String(position),
      label: labelOf(step, position),
      detail: [kindOf(step.kind)?.label ?? step.kind, !step.enabled ? "disabled" : !step.critical && "not critical"]
        .filter(Boolean)
        .join(" · "),
      icon: kindOf(step.kind)?.icon,
      muted: !step.enabled,
      invalid: invalid.has(position),
    })),
    edges: steps.flatMap((step, to) => step.waitsFor.map((from) => ({ from: String(from), to: String(to) }))),
  };
}

export function StepsTab({ process, draft, selected, onSelect }: StepsTabProps): ReactNode {
  const steps = draft.value.step;
  const position = Math.max(0, Math.min(selected, steps.length - 1));
  const step = steps[position];
  const blanks = useOperation("blanks", null, { live: false }).data?.steps;
  const graph = useMemo(() => toGraph(steps, draft.error?.problems), [steps, draft.error]);
  // Another step can move into the selected position, and must not inherit the editor's undo history.
  const [rearranged, setRearranged] = useState({ count: 0, added: false });

  function rearrange(next: PlacedStep[], show: number, added = false): void {
    draft.update((value) => ({ ...value, step: next }));
    setRearranged({ count: rearranged.count + 1, added });
    onSelect(show);
  }

  function select(id: string | null): void {
    setRearranged({ ...rearranged, added: false });
    onSelect(Number(id));
  }

  function insert(template: Step, stem: string): void {
    const after = step ? position : -1;
    rearrange(insertAfter(steps, after, { ...template, name: unusedName(stem, steps) }), after + 1, true);
  }

  function add(kind: Step["kind"]): void {
    const blank = blanks?.find((one) => one.kind === kind);
    if (blank) insert(blank, kind);
  }

  function changeWaits(to: number, change: (waitsFor: number[]) => number[]): void {
    draft.update((value) => ({ ...value, step: setWaitsFor(steps, to, change(steps[to]?.waitsFor ?? [])) }));
  }

  function connect(edge: GraphEdge): void {
    const [from, to] = [Number(edge.from), Number(edge.to)];
    if (!downstream(steps, to).has(from)) changeWaits(to, (waitsFor) => [...waitsFor, from]);
    else notifyError(`${steps[from]?.name} already runs after ${steps[to]?.name}, so it cannot also run before it`);
  }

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
      <EmptyState icon={IconSitemap} title="Add the first step" action={buttons}>
        Steps run one after another, or side by side where you allow it. What should this one do?
      </EmptyState>
    );
  }

  const finder = steps.length > STEPS_IN_VIEW && (
    <Select
      aria-label="Go to step"
      placeholder="Go to step"
      searchable
      limit={100}
      w={190}
      value={null}
      key={position}
      data={graph.nodes.map(({ id, label }) => ({ value: id, label }))}
      onChange={select}
    />
  );
  const hint = (
    <Text size="xs" c="dimmed">
      Drag a step's dot onto another to link them
    </Text>
  );
  const first = (
    <>
      <Toolbar actions={finder || hint}>
        <AddMenu after={labelOf(step, position)} onAdd={add} />
      </Toolbar>
      <Graph
        label="Steps"
        {...graph}
        selectedId={String(position)}
        onSelect={select}
        onConnect={connect}
        onDisconnect={({ from, to }) => changeWaits(Number(to), (waits) => waits.filter((at) => at !== Number(from)))}
      />
    </>
  );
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

function AddMenu({ after, onAdd }: { after: string; onAdd: (kind: Step["kind"]) => void }): ReactNode {
  // The focus goes to the new step's name instead of back to the button.
  const [added, setAdded] = useState(false);
  return (
    <Menu position="bottom-start" width={320} returnFocus={!added} onOpen={() => setAdded(false)}>
      <Menu.Target>
        <Button variant="default" leftSection={<IconPlus size={14} />}>
          Add step
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label style={{ overflowWrap: "anywhere" }}>After {after}</Menu.Label>
        {STEP_KINDS.map(({ kind, label, description, icon: Icon }) => (
          <Menu.Item
            key={kind}
            leftSection={<Icon size={18} />}
            onClick={() => {
              setAdded(true);
              onAdd(kind);
            }}
          >
            {label}
            <Text size="xs" c="dimmed">
              {description}
            </Text>
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

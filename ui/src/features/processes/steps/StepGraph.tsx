import { Button, Menu, Select, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { memo, type ReactNode, useState } from "react";
import type { Problem, Step } from "@/api";
import { STEP_KINDS } from "@/app/stepRegistry";
import { Graph, type GraphEdge, type GraphNode, notifyError, Only, Toolbar, useCan } from "@/components";
import { stepOfPath } from "../useProcessDraft";
import { downstream, type PlacedStep } from "./order";
import { kindOf, labelOf } from "./words";

/** More than fit the graph at a readable size. */
const STEPS_IN_VIEW = 8;

const DRAWN = ["name", "kind", "enabled", "critical", "waitsFor"] as const;

/** The functions must keep their identity between renders. */
interface StepGraphProps {
  steps: PlacedStep[];
  problems: Problem[] | undefined;
  position: number;
  onSelect: (position: number) => void;
  onAdd: (kind: Step["kind"]) => void;
  onWaitsFor: (position: number, waitsFor: number[]) => void;
}

function toGraph(steps: PlacedStep[], problems: Problem[] = []): { nodes: GraphNode[]; edges: GraphEdge[] } {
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

function Drawing({ steps, problems, position, onSelect, onAdd, onWaitsFor }: StepGraphProps): ReactNode {
  const graph = toGraph(steps, problems);
  const select = (id: string | null): void => onSelect(Number(id));
  const waitsOf = (id: string): number[] => steps[Number(id)]?.waitsFor ?? [];

  function connect(edge: GraphEdge): void {
    const [from, to] = [Number(edge.from), Number(edge.to)];
    if (!downstream(steps, to).has(from)) onWaitsFor(to, [...waitsOf(edge.to), from]);
    else notifyError(`${steps[from]?.name} already runs after ${steps[to]?.name}, so it cannot also run before it`);
  }

  function disconnect({ from, to }: GraphEdge): void {
    onWaitsFor(
      Number(to),
      waitsOf(to).filter((earlier) => earlier !== Number(from)),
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
  const canEdit = useCan("architect");
  const hint = canEdit && (
    <Text size="xs" c="dimmed">
      Drag a step's dot onto another to link them
    </Text>
  );
  return (
    <>
      <Toolbar actions={finder || hint}>
        <Only needs="architect">
          <AddMenu after={graph.nodes[position]?.label ?? ""} onAdd={onAdd} />
        </Only>
      </Toolbar>
      <Graph
        label="Steps"
        {...graph}
        selectedId={String(position)}
        onSelect={select}
        onConnect={canEdit ? connect : undefined}
        onDisconnect={canEdit ? disconnect : undefined}
      />
    </>
  );
}

/** Typing SQL must not lay out a thousand steps again at each key. */
export const StepGraph = memo(
  Drawing,
  (old, next) =>
    old.position === next.position &&
    old.problems === next.problems &&
    old.steps.length === next.steps.length &&
    old.steps.every((step, at) => DRAWN.every((key) => step[key] === next.steps[at]?.[key])),
);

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

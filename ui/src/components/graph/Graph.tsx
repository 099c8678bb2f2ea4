import "@xyflow/react/dist/base.css";
import { useElementSize } from "@mantine/hooks";
import { IconFocusCentered, IconMinus, IconPlus } from "@tabler/icons-react";
import { Background, MarkerType, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useMemo } from "react";
import { IconButton } from "../inputs";
import classes from "./Graph.module.css";
import { layOut } from "./layout";
import { Arrow, type ArrowEdge, Card, type CardNode, DIRECTIONS, type Direction, NODE } from "./parts";
import type { GraphEdge, GraphNode } from "./types";

export interface GraphProps {
  label: string;
  nodes: readonly GraphNode[];
  edges: readonly GraphEdge[];
  direction?: Direction;
  selectedId?: string | null;
  /** A click, or the arrow keys. */
  onSelect?: (id: string) => void;
  /** Dragging from one node's handle to another's. Offer a field for it too, for the keyboard. */
  onConnect?: (edge: GraphEdge) => void;
  onDisconnect?: (edge: GraphEdge) => void;
  /** Without one it fills its parent. */
  height?: number | string;
}

const nodeTypes = { card: Card };
const edgeTypes = { arrow: Arrow };
const MARGIN = 24;
const READABLE_ZOOM = 0.7;
const KEY_STEPS: Record<string, number> = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

function toCards({ nodes, edges, direction = "down", selectedId }: Partial<GraphProps>): CardNode[] {
  const { pitch, source, target } = DIRECTIONS[direction];
  const byId = new Map(nodes?.map((node) => [node.id, node]));
  return [...layOut([...byId.keys()], edges ?? [])].map(([id, { layer, slot }]) => ({
    id,
    type: "card",
    position:
      direction === "down" ? { x: slot * pitch.x, y: layer * pitch.y } : { x: layer * pitch.x, y: slot * pitch.y },
    data: { node: byId.get(id) as GraphNode, direction, current: id === selectedId },
    // With sizes and handles known in advance, nodes out of sight are never rendered to be measured.
    ...NODE,
    measured: NODE,
    handles: [
      { type: "source", ...source },
      { type: "target", ...target },
    ],
  }));
}

function toArrows({ nodes, edges, selectedId, onDisconnect }: GraphProps): ArrowEdge[] {
  const labels = new Map(nodes.map((node) => [node.id, node.label]));
  return edges
    .filter(({ from, to }) => labels.has(from) && labels.has(to))
    .map((edge) => {
      const current = edge.from === selectedId || edge.to === selectedId;
      const name = `${labels.get(edge.from)} from ${labels.get(edge.to)}`;
      return {
        id: JSON.stringify([edge.from, edge.to]),
        type: "arrow",
        source: edge.from,
        target: edge.to,
        ariaLabel: `${labels.get(edge.to)} after ${labels.get(edge.from)}`,
        markerEnd: { type: MarkerType.ArrowClosed, width: 14, height: 14, color: "var(--dpf-gray-mark)" },
        data: { name, current, remove: current && onDisconnect ? () => onDisconnect(edge) : undefined },
      };
    });
}

function Canvas(props: GraphProps): ReactNode {
  const { nodes, edges, direction, selectedId, onSelect, onConnect } = props;
  const flow = useReactFlow();
  const { ref, width, height } = useElementSize<HTMLElement>();
  const cards = useMemo(() => toCards({ nodes, edges, direction, selectedId }), [nodes, edges, direction, selectedId]);
  const selected = cards.find((card) => card.id === selectedId);

  /** Shows everything if that stays readable, and otherwise the selected node or the first. */
  function frame(): void {
    const focus = (selected ?? cards[0])?.position;
    if (!focus) return;
    const extent = (axis: "x" | "y", size: number): [number, number] => [
      cards.reduce((least, card) => Math.min(least, card.position[axis]), Infinity),
      cards.reduce((most, card) => Math.max(most, card.position[axis]), -Infinity) + size,
    ];
    const [across, down] = [extent("x", NODE.width), extent("y", NODE.height)];
    const fit = ([from, to]: [number, number], room: number): number => (room - 2 * MARGIN) / (to - from);
    const fitting = Math.min(1, fit(across, width), fit(down, height));
    const zoom = fitting >= READABLE_ZOOM ? fitting : 0.85;
    const offset = ([from, to]: [number, number], room: number, centre: number): number =>
      fit([from, to], room) >= zoom
        ? room / 2 - ((from + to) / 2) * zoom
        : Math.max(room - MARGIN - to * zoom, Math.min(MARGIN - from * zoom, room / 2 - centre * zoom));
    const [x, y] = [offset(across, width, focus.x + NODE.width / 2), offset(down, height, focus.y + NODE.height / 2)];
    void flow.setViewport({ x: Math.round(x), y: Math.round(y), zoom });
  }

  const reframe = useEffectEvent(frame);
  const { viewportInitialized } = flow;
  useEffect(() => {
    if (viewportInitialized && width > 0 && height > 0 && cards.length > 0) reframe();
  }, [viewportInitialized, width, height, cards.length]);

  const { x: selectedX, y: selectedY } = selected?.position ?? {};
  const reveal = useEffectEvent((left: number, top: number) => {
    const { x, y, zoom } = flow.getViewport();
    const inside = (at: number, size: number, room: number): boolean => at >= 0 && at + size * zoom <= room;
    if (!inside(x + left * zoom, NODE.width, width) || !inside(y + top * zoom, NODE.height, height)) frame();
  });
  useEffect(() => {
    if (selectedX !== undefined && selectedY !== undefined) reveal(selectedX, selectedY);
  }, [selectedX, selectedY]);

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const step = KEY_STEPS[event.key];
    const next = step && cards[cards.findIndex((card) => card.id === selectedId) + step];
    if (!next) return;
    event.preventDefault();
    // The focused node may be about to leave the view, and with it the page.
    event.currentTarget.focus();
    onSelect?.(next.id);
  }

  return (
    <figure
      ref={ref}
      tabIndex={-1}
      aria-label={props.label}
      className={classes.graph}
      style={props.height === undefined ? undefined : { flex: "none", height: props.height }}
      onKeyDown={onKeyDown}
    >
      <ReactFlow
        nodes={cards}
        edges={toArrows(props)}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        onlyRenderVisibleElements
        nodesDraggable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        nodesConnectable={onConnect !== undefined}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        panOnScroll
        zoomOnDoubleClick={false}
        minZoom={0.15}
        maxZoom={1.5}
        proOptions={{ hideAttribution: true }}
        isValidConnection={({ source, target }) => source !== target}
        onNodeClick={(_event, node) => onSelect?.(node.id)}
        onConnect={({ source, target }) => onConnect?.({ from: source, to: target })}
      >
        <Background gap={18} color="var(--dpf-border-strong)" />
      </ReactFlow>
      <div className={classes.controls}>
        <IconButton icon={IconPlus} label="Zoom in" onClick={() => flow.zoomIn()} />
        <IconButton icon={IconMinus} label="Zoom out" onClick={() => flow.zoomOut()} />
        <IconButton icon={IconFocusCentered} label="Reset the view" onClick={frame} />
      </div>
    </figure>
  );
}

export function Graph(props: GraphProps): ReactNode {
  return (
    <ReactFlowProvider>
      <Canvas {...props} />
    </ReactFlowProvider>
  );
}

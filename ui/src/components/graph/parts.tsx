import { IconAlertCircle, IconX } from "@tabler/icons-react";
import {
  BaseEdge,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
} from "@xyflow/react";
import type { ReactNode } from "react";
import { StatusIcon } from "../status";
import classes from "./Graph.module.css";
import type { GraphNode } from "./types";

export const NODE = { width: 176, height: 46 };

/** For each direction: the distance between cells, and where edges enter and leave a node. */
export const DIRECTIONS = {
  down: {
    pitch: { x: NODE.width + 20, y: NODE.height + 34 },
    target: { position: Position.Top, x: NODE.width / 2, y: 0 },
    source: { position: Position.Bottom, x: NODE.width / 2, y: NODE.height },
  },
  right: {
    pitch: { x: NODE.width + 56, y: NODE.height + 20 },
    target: { position: Position.Left, x: 0, y: NODE.height / 2 },
    source: { position: Position.Right, x: NODE.width, y: NODE.height / 2 },
  },
};

export type Direction = keyof typeof DIRECTIONS;
export type CardNode = Node<{ node: GraphNode; direction: Direction; current: boolean }>;
export type ArrowEdge = Edge<{ name: string; current: boolean; remove?: () => void }>;

export function Card({ data: { node, direction, current }, isConnectable }: NodeProps<CardNode>): ReactNode {
  const { source, target } = DIRECTIONS[direction];
  return (
    <>
      <Handle type="target" position={target.position} isConnectable={isConnectable} className={classes.handle} />
      <button
        type="button"
        className={classes.card}
        title={node.label}
        aria-pressed={current}
        data-muted={node.muted}
        data-invalid={node.invalid}
      >
        {node.icon && <node.icon size={26} className={classes.icon} />}
        <span className={classes.text}>
          <span className={classes.name}>{node.label}</span>{" "}
          {node.detail && <span className={classes.detail}>{node.detail}</span>}
        </span>
        {node.invalid && <IconAlertCircle size={16} color="var(--dpf-red)" role="img" aria-label="Has a problem" />}
        {node.status && !node.invalid && <StatusIcon status={node.status} />}
      </button>
      <Handle type="source" position={source.position} isConnectable={isConnectable} className={classes.handle} />
    </>
  );
}

/** An edge that skips layers runs in the gutter beside the nodes, never behind them. */
function route(edge: EdgeProps<ArrowEdge>): { path: string; middle: string } {
  const down = edge.sourcePosition === Position.Bottom;
  const { pitch } = DIRECTIONS[down ? "down" : "right"];
  const [start, startSide, end, endSide, gap, gutter] = down
    ? [edge.sourceY, edge.sourceX, edge.targetY, edge.targetX, pitch.y - NODE.height, pitch.x / 2]
    : [edge.sourceX, edge.sourceY, edge.targetX, edge.targetY, pitch.x - NODE.width, pitch.y / 2];
  const point = (along: number, side: number, unit = ""): string =>
    (down ? [side, along] : [along, side]).map((value) => value + unit).join(",");
  const curve = (from: number, fromSide: number, to: number, toSide: number): string =>
    `C${point((from + to) / 2, fromSide)} ${point((from + to) / 2, toSide)} ${point(to - 6, toSide)} L${point(to, toSide)}`;

  const direct = end > start && end - start < gap * 1.5;
  const lane = direct ? (startSide + endSide) / 2 : startSide + (endSide - startSide > 1 ? gutter : -gutter);
  const body = direct
    ? curve(start, startSide, end, endSide)
    : `${curve(start, startSide, start + gap, lane)} L${point(end - gap, lane)} ${curve(end - gap, lane, end, endSide)}`;
  return { path: `M${point(start, startSide)} ${body}`, middle: point((start + end) / 2, lane, "px") };
}

export function Arrow(edge: EdgeProps<ArrowEdge>): ReactNode {
  const { path, middle } = route(edge);
  const { name, current, remove } = edge.data ?? {};
  return (
    <>
      <BaseEdge path={path} markerEnd={edge.markerEnd} className={current ? classes.currentEdge : undefined} />
      {remove && (
        <EdgeLabelRenderer>
          <button
            type="button"
            className={`${classes.remove} nopan`}
            title={`Disconnect ${name}`}
            style={{ transform: `translate(-50%, -50%) translate(${middle})` }}
            onClick={remove}
          >
            <IconX size={11} />
          </button>
        </EdgeLabelRenderer>
      )}
    </>
  );
}

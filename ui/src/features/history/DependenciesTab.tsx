import { Group, Text } from "@mantine/core";
import { IconTopologyStar3 } from "@tabler/icons-react";
import { type ReactNode, useMemo, useState } from "react";
import { type Dependencies, type ProcessLink, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  EmptyState,
  formatTime,
  Graph,
  type GraphEdge,
  type GraphNode,
  LinkButton,
  Loaded,
  STATUSES,
  Toolbar,
} from "@/components";

export function DependenciesTab({ process }: { process: string | undefined }): ReactNode {
  const query = useOperation("process_dependencies", null);
  return <Loaded query={query}>{(found) => <DependencyGraph key={process} found={found} process={process} />}</Loaded>;
}

/** The links met by walking from `start`, always from one end of a link to the other. */
function walk(all: ProcessLink[], start: string, from: "process" | "needs", to: "process" | "needs"): ProcessLink[] {
  const reached = new Set([start]);
  for (const name of reached) for (const link of all) if (link[from] === name) reached.add(link[to]);
  return all.filter((link) => reached.has(link[from]));
}

function draw({ links: all, last_runs }: Dependencies, only?: string): { nodes: GraphNode[]; edges: GraphEdge[] } {
  const shown = only ? [...walk(all, only, "process", "needs"), ...walk(all, only, "needs", "process")] : all;
  const last = new Map(last_runs.map((run) => [run.process, run]));
  const nodes = [...new Set(shown.flatMap(({ needs, process }) => [needs, process]))].map((name): GraphNode => {
    const run = last.get(name);
    const detail = run ? `${STATUSES[run.status].label} · ${formatTime(run.started)}` : "Never run";
    return { id: name, label: name, detail, status: run?.status ?? "pending" };
  });
  const edges = new Map(shown.map(({ needs: from, process: to }) => [JSON.stringify([from, to]), { from, to }]));
  return { nodes, edges: [...edges.values()] };
}

function explain(all: ProcessLink[], name: string): string {
  const clause = (words: string, names: string[]): string =>
    names.length > 0 ? `${words} ${[...new Set(names)].join(", ")}` : "";
  const own = all.filter(({ process }) => process === name);
  const clauses = [
    clause(
      "waits for",
      own.flatMap((link) => (link.is_nested ? [] : link.needs)),
    ),
    clause(
      "runs",
      own.flatMap((link) => (link.is_nested ? link.needs : [])),
    ),
    clause(
      "is needed by",
      all.flatMap((link) => (link.needs === name ? link.process : [])),
    ),
  ];
  return `${name} ${clauses.filter(Boolean).join("; ")}.`;
}

function DependencyGraph({ found, process }: { found: Dependencies; process: string | undefined }): ReactNode {
  const [selected, select] = useState(process);
  const { nodes, edges } = useMemo(() => draw(found, process), [found, process]);
  if (nodes.length === 0) {
    const action = (
      <LinkButton variant="default" target={process ? links.process(process, "settings") : links.processes()}>
        {process ? "Open its settings" : "Go to processes"}
      </LinkButton>
    );
    return (
      <EmptyState icon={IconTopologyStar3} title="No dependencies" action={action}>
        In a process's settings, choose the processes that must succeed before it.
      </EmptyState>
    );
  }
  const lastRun = found.last_runs.find((run) => run.process === selected);
  const actions = selected && (
    <Group gap="xs" wrap="nowrap">
      {lastRun && (
        <LinkButton size="xs" variant="default" target={links.run(lastRun.run)}>
          Open last run
        </LinkButton>
      )}
      <LinkButton size="xs" variant="default" target={links.process(selected)}>
        Open process
      </LinkButton>
    </Group>
  );
  return (
    <>
      <Toolbar actions={actions}>
        <Text size="sm" c="dimmed" truncate lh="26px">
          {selected
            ? explain(found.links, selected)
            : "An arrow leads to the process that waits for it, or runs it as a step."}
        </Text>
      </Toolbar>
      <Graph
        label="Dependencies between processes"
        direction="right"
        nodes={nodes}
        edges={edges}
        selectedId={selected}
        onSelect={select}
      />
    </>
  );
}

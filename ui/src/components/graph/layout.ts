// Layered layout on a grid. No recursion and no filler nodes, so a chain of any length is cheap.

export interface Cell {
  layer: number;
  slot: number;
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/**
 * Gives each node its own cell, in a later layer than its predecessors; the map lists them layer by layer.
 * Edges to unknown nodes are ignored. A cycle, which a draft may hold, is broken at its first node.
 */
export function layOut(ids: readonly string[], edges: readonly { from: string; to: string }[]): Map<string, Cell> {
  const nodes = new Map(ids.map((id) => [id, { before: [] as string[], after: [] as string[], waitingFor: 0 }]));
  for (const { from, to } of edges) {
    const [source, target] = [nodes.get(from), nodes.get(to)];
    if (!source || !target) continue;
    source.after.push(to);
    target.before.push(from);
    target.waitingFor += 1;
  }

  const cells = new Map<string, Cell>();
  const unplaced = nodes.keys();
  let ready = [...nodes].filter(([, node]) => node.waitingFor === 0).map(([id]) => id);
  for (let layer = 0; cells.size < nodes.size; layer += 1) {
    while (ready.length === 0) {
      const id = unplaced.next().value as string;
      if (!cells.has(id)) ready = [id];
    }
    const wishes = ready.map((id) => ({
      id,
      wish: mean(nodes.get(id)?.before.flatMap((before) => cells.get(before)?.slot ?? []) ?? []),
    }));
    for (const { id, slot } of spread(wishes)) cells.set(id, { layer, slot });

    ready = ready
      .flatMap((id) => nodes.get(id)?.after ?? [])
      .filter((id) => {
        const node = nodes.get(id);
        return node !== undefined && --node.waitingFor === 0 && !cells.has(id);
      });
  }
  return cells;
}

/** Distinct whole slots, in the order of the wishes and near them. */
function spread(wishes: { id: string; wish: number }[]): { id: string; slot: number }[] {
  let previous = -Infinity;
  const placed = wishes
    .sort((a, b) => a.wish - b.wish)
    .map(({ id, wish }) => {
      previous = Math.max(Math.floor(wish), previous + 1);
      return { id, wish, slot: previous };
    });
  const drift = Math.trunc(mean(placed.map(({ slot, wish }) => slot - wish)));
  return placed.map(({ id, slot }) => ({ id, slot: slot - drift }));
}

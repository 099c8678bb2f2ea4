// Components built on large libraries, each loaded when it is first shown.
import type { ComponentType, ReactNode } from "react";
import { lazy, Placeholder } from "./lazy";
import { Loading } from "./states";

function deferred<Props extends { height?: number | string }>(
  load: () => Promise<ComponentType<Props>>,
): (props: Props) => ReactNode {
  const Component = lazy(async () => ({ default: await load() })) as ComponentType<Props>;
  return (props) => (
    <Placeholder value={<Loading height={props.height} />}>
      <Component {...props} />
    </Placeholder>
  );
}

export const Chart = deferred(async () => (await import("./Chart")).Chart);
export const Graph = deferred(async () => (await import("./graph/Graph")).Graph);
export const SqlEditor = deferred(async () => (await import("./sql/SqlEditor")).SqlEditor);

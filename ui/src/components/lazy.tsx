import { type ComponentType, createContext, type ReactNode, use, useEffect, useState } from "react";

/** What stands in for a lazy component until its code has arrived. */
export const Placeholder = createContext<ReactNode>(null);

/** As React's `lazy`, whose fallback stays for at least 300 ms, although our code is read from disk in a tenth of that. */
export function lazy<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  let Loaded: ComponentType<Props> | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: like React's own, it is called once, at module level
  return function Lazy(props: Props): ReactNode {
    const [outcome, setOutcome] = useState<{ error?: unknown } | undefined>(Loaded && {});
    useEffect(() => {
      if (outcome) return;
      load().then(
        (module) => {
          Loaded = module.default;
          setOutcome({});
        },
        (error: unknown) => setOutcome({ error }),
      );
    }, [outcome]);
    if (outcome?.error) throw outcome.error;
    return Loaded ? <Loaded {...props} /> : use(Placeholder);
  };
}

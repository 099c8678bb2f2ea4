// Dotted paths into plain data, as the engine reports them: "step.2.sql".

type Child<Parent, Key> = Parent extends readonly (infer Item)[]
  ? Item
  : Key extends keyof Parent
    ? Parent[Key]
    : never;

/** The type found at a path, or `never` if there is no such path. */
export type At<Value, Path> = Path extends `${infer Key}.${infer Rest}`
  ? At<Child<Value, Key>, Rest>
  : Child<Value, Path>;

type Container = Record<string, unknown> | null | undefined;

export function getAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((parent, key) => (parent as Container)?.[key], value);
}

/** A copy with one value replaced; what is not on the path is shared. */
export function setAt<Value>(value: Value, path: string, replacement: unknown): Value {
  const replace = (parent: unknown, [key, ...rest]: string[]): unknown => {
    if (key === undefined) return replacement;
    const child = replace((parent as Container)?.[key], rest);
    return Array.isArray(parent)
      ? Object.assign([...parent], { [key]: child })
      : { ...(parent as Container), [key]: child };
  };
  return replace(value, path.split(".")) as Value;
}

export function isWithin(path: string, ancestor: string): boolean {
  return path === ancestor || path.startsWith(`${ancestor}.`);
}

/** Deep equality, in which a missing key and null are the same. */
export function isSame(a: unknown, b: unknown): boolean {
  if ((a ?? null) === (b ?? null)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a) && Array.isArray(b) && a.length !== b.length) return false;
  return Object.keys({ ...a, ...b }).every((key) => isSame((a as Container)?.[key], (b as Container)?.[key]));
}

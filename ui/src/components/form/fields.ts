import type { ChangeEvent } from "react";
import type { At } from "./paths";

/** Accepts only a path that exists in `Value`. */
export type Known<Value, Path> = Path & ([At<Value, Path>] extends [never] ? never : unknown);

type Typed = string | ChangeEvent<HTMLInputElement | HTMLTextAreaElement>;
type Binding<Shown, Given> = { value: Shown; onChange: (given: Given) => void; error: string | undefined };
type Binder<Value, Props> = <const Path extends string>(path: Known<Value, Path>) => Props;

/** Each gives the props that tie one input to one path: `<TextInput {...draft.text("name")} />`. */
export interface Fields<Value> {
  /** TextInput, Textarea, Autocomplete, PathInput, SqlEditor. */
  text: Binder<Value, Binding<string, Typed>>;
  /** The same, storing null when it is empty. */
  optionalText: Binder<Value, Binding<string, Typed>>;
  /** NumberInput; null when it is empty. */
  number: Binder<Value, Binding<number | string, number | string>>;
  /** Select. */
  choice: Binder<Value, Binding<string | null, string | null>>;
  /** MultiSelect, TagsInput, Checkbox.Group. */
  list: Binder<Value, Binding<string[], string[]>>;
  /** Checkbox, Switch. */
  flag: Binder<Value, Omit<Binding<never, ChangeEvent<HTMLInputElement>>, "value"> & { checked: boolean }>;
}

export function bindFields<Value>(
  get: (path: string) => unknown,
  set: (path: string, value: unknown) => void,
  errorAt: (path: string) => string | undefined,
): Fields<Value> {
  const bind =
    <Shown, Given>(blank: Shown, store: (given: Given) => unknown = (given) => given) =>
    (path: string): Binding<Shown, Given> => ({
      value: (get(path) as Shown | undefined) ?? blank,
      onChange: (given) => set(path, store(given)),
      error: errorAt(path),
    });
  const textOf = (typed: Typed): string => (typeof typed === "string" ? typed : typed.currentTarget.value);
  // Half-typed text such as "-" is no number yet.
  const numberOf = (given: number | string): number | null => (given === "" || Number.isNaN(+given) ? null : +given);
  return {
    text: bind("", textOf),
    optionalText: bind("", (typed: Typed) => textOf(typed) || null),
    number: bind<number | string, number | string>("", numberOf),
    choice: bind<string | null, string | null>(null),
    list: bind<string[], string[]>([]),
    flag: (path: string) => ({
      checked: get(path) === true,
      onChange: (event) => set(path, event.currentTarget.checked),
      error: errorAt(path),
    }),
  };
}

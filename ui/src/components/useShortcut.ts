import { useHotkeys } from "@mantine/hooks";

/** A shortcut, such as "mod+Enter", that also works while typing in a field or the SQL editor. */
export function useShortcut(keys: string, action: () => void): void {
  useHotkeys([[keys, () => action()]], [], true);
}

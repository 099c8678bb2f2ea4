import type { ImportOptions, ImportPeople } from "@/api";

export const PLAIN_IMPORT: ImportOptions = {
  group: null,
  replace_groups: false,
  columns: null,
  sheet: null,
  encoding: null,
  dry_run: false,
};

export const pastedInto = (group: string, text: string): ImportPeople => ({
  source: { kind: "text", text },
  options: { ...PLAIN_IMPORT, group },
});

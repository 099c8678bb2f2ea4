// How choices in the form become a file step's settings.
import type { FilePreview } from "@/api";
import type { StepOf } from "@/app/stepKinds";

export type FileStep = StepOf<"file">;

export const fileName = (path: string): string => path.split(/[\\/]/).pop() ?? path;

/** Fills what is still empty: Sales_2026-12-28.csv suggests Sales_*.csv, an archive beside it and the table sales. */
export function suggestFrom(path: string, step: FileStep): FileStep {
  const name = fileName(path);
  const folder = path.slice(0, -name.length);
  const stem = name.replace(/\.[^.]*$/, "");
  const general = stem.replace(/\d[\d\-_. ]*\d/g, "*");
  const table = general.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return {
    ...step,
    pattern: step.pattern || folder + general + name.slice(stem.length),
    archive: step.pattern ? step.archive : (step.archive ?? `${folder}archive`),
    table: step.table || table.join("_"),
  };
}

/** The step's own settings, which is all that a preview depends on. */
export function ownSettings(step: FileStep): Omit<FileStep, keyof StepOf<"sql">> {
  const { kind, name, description, connection, after, enabled, critical, transaction, ...rest } = step;
  const { timeout, retries, retry_delay, environments, ...own } = rest;
  return own;
}

const loosely = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** Sends the file's column at `position` to a table column, or leaves it out. */
export function mapColumn(step: FileStep, preview: FilePreview, position: number, target: string | null): FileStep {
  if (!step.header) {
    return { ...step, columns: preview.columns.map((column, at) => (at === position ? target : column.target) ?? "") };
  }
  const header = preview.columns[position]?.name ?? "";
  const isOther = (name: string): boolean => loosely(name) !== loosely(header);
  const renames = Object.entries(step.rename).filter(([name]) => isOther(name));
  if (target !== null && isOther(target)) renames.push([header, target]);
  const ignore = [...step.ignore.filter(isOther), ...(target === null ? [header] : [])];
  return { ...step, rename: Object.fromEntries(renames), ignore };
}

/** The engine reads these escapes back. */
export const escaped = (text: string): string =>
  text.replaceAll("\t", "\\t").replaceAll("\r", "\\r").replaceAll("\n", "\\n");

import type { Named, Process, Replaces, Stored } from "@/api";
import { saveDefinition } from "@/app/saveDefinition";

export const processNamed = (name: string): Named => ({ kind: "process", name });

/** For the answer to a question about a process. */
export const processIn = (stored: Stored): Process => stored.definition.value as Process;

export const saveProcess = (value: Process, replaces: Replaces | null): Promise<Stored> =>
  saveDefinition({ definition: { kind: "process", value }, replaces });

/** Names match in any letter case, as in the engine. */
export const nameKey = (name: string): string => name.toLowerCase();

/** `stem`, with a number after it if that name is taken. */
export function unusedName(stem: string, taken: readonly { name: string }[]): string {
  const keys = new Set(taken.map(({ name }) => nameKey(name)));
  let name = stem;
  for (let number = 2; keys.has(nameKey(name)); number += 1) name = `${stem}_${number}`;
  return name;
}

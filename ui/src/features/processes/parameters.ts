// A process's parameters as rows of a form, where a name or a number may be half typed.
import type { Problem, Process, Scalar } from "@/api";

export const PARAMETER_TYPES = { string: "Text", number: "Number", boolean: "True or false" };

export interface ParameterRow {
  name: string;
  type: keyof typeof PARAMETER_TYPES;
  text: string;
}

const EXACT_DIGITS = 15;

export const typeOf = (value: Scalar): ParameterRow["type"] => typeof value as ParameterRow["type"];

export function toRows(parameters: Process["parameters"]): ParameterRow[] {
  return Object.entries(parameters).map(([name, value]) => ({ name, type: typeOf(value), text: String(value) }));
}

export function fromRows(rows: ParameterRow[]): Process["parameters"] {
  const read = ({ type, text }: ParameterRow): Scalar =>
    type === "number" ? Number(text) : type === "boolean" ? text === "true" : text;
  return Object.fromEntries(rows.map((row) => [row.name, read(row)]));
}

function numberProblem(text: string): string | undefined {
  if (text.trim() === "" || !Number.isFinite(Number(text))) return "Enter a number";
  const isExact = text.replace(/\D/g, "").length <= EXACT_DIGITS || String(Number(text)) === text.trim();
  return isExact ? undefined : "This has too many digits for a number. Make it text";
}

/** What `fromRows` would hide from the engine. */
export function rowProblems(rows: ParameterRow[]): Problem[] {
  return rows.flatMap(({ name, type, text }, index) => {
    const isRepeated = rows.findIndex((row) => row.name === name) < index;
    const found = {
      name: name === "" ? "Name the parameter" : isRepeated && `There are two parameters named \`${name}\``,
      text: type === "number" && numberProblem(text),
    };
    return Object.entries(found).flatMap(([field, message]) =>
      message ? { path: `parameters.${index}.${field}`, message } : [],
    );
  });
}

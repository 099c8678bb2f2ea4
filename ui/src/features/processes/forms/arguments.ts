// What a step says about a procedure's parameters.
import type { Argument, ArgumentSettings, Scalar } from "@/api";

export const parameterKey = (name: string): string => name.replace(/^@+/, "").toLowerCase();

export function settingsOf(argument: Argument | undefined): ArgumentSettings {
  if (typeof argument === "object") return argument;
  return { value: argument ?? null, override: false, scope: "local", no_work_value: null };
}

/** The shortest way to write it; null when there is nothing to say. */
export function argumentOf(settings: ArgumentSettings): Argument | null {
  const isPlain = !settings.override && settings.scope === "local" && settings.no_work_value === null;
  return isPlain ? settings.value : settings;
}

const NUMERIC_TYPE = /int|numeric|decimal|float|real|double|money|bit|bool/i;

/** A number only where the parameter is one and no digit changes; the server converts any other text. */
export function scalarOf(text: string, typeName: string): Scalar | null {
  if (text === "") return null;
  const number = Number(text);
  return NUMERIC_TYPE.test(typeName) && Number.isFinite(number) && String(number) === text ? number : text;
}

export interface Special {
  meaning: string;
  /** The step's own value is ignored. */
  fixed?: boolean;
}

const runId = { meaning: "Gets the run's number" };
const returnCode = { meaning: "Anything but 0 fails the step and undoes its work", fixed: true };
const rows = (verb: string): Special => ({ meaning: `Logged as the number of rows ${verb}`, fixed: true });

const SPECIALS: Record<string, Special> = {
  transformrunid: runId,
  processlogid: runId,
  containerid: { meaning: "Gets the catalog's id" },
  processid: { meaning: "Gets the process's id" },
  processstepnum: { meaning: "Gets the step's number", fixed: true },
  runoutsideofprocess: { meaning: "Gets N where it can log to this run, and otherwise Y", fixed: true },
  rowsinserted: rows("inserted"),
  rowsmodified: rows("updated"),
  rowsdeleted: rows("deleted"),
  returnmsg: { meaning: "Written to the step's messages", fixed: true },
  returncode: returnCode,
  returnstatus: returnCode,
  debug: { meaning: "Its default, or 0, unless you give a value" },
  filterrunid: { meaning: "Set by the filter. Without one: the saved value, and -1 at first" },
  filterstarttimestamp: { meaning: "Set by the filter. Without one: the saved value, and NULL at first" },
  filterendtimestamp: { meaning: "Set by the filter. Without one: the saved value, and NULL at first" },
};

/** For a parameter that the engine calls special. */
export function explainSpecial(name: string): Special {
  return SPECIALS[parameterKey(name).replaceAll("_", "")] ?? { meaning: "Filled in by the run" };
}

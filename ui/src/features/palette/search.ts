import { IconMail, IconSettings, IconSquareRounded } from "@tabler/icons-react";
import { call } from "@/api";
import type { PaletteAction } from "@/app/feature";
import { links } from "@/app/location";
import { extensions } from "@/app/registry";
import { COMMANDS } from "./commands";

const MOST_MAILS = 10;

async function commands(word: string, rest: string): Promise<PaletteAction[]> {
  // "run 12" opens run 12, and must not start a process that has 12 in its name.
  if (word === "run" && /^#?\d+$/.test(rest)) return [];
  const text = rest.replace(/^of(\s+|$)/, "");
  const found = COMMANDS.filter((command) => command.word.toLowerCase() === word).map(async ({ among, action }) =>
    (await call("find_names", { among, text })).map(action),
  );
  return (await Promise.all(found)).flat();
}

async function steps(text: string, isAskedFor: boolean): Promise<PaletteAction[]> {
  // Steps are listed before other objects, and would take Enter from a process or report of that name.
  const rivals = isAskedFor ? [] : (["process", "report"] as const).map((among) => call("find_names", { among, text }));
  if ((await Promise.all(rivals)).flat().length > 0) return [];
  return (await call("find_names", { among: "step", text })).map(({ name, context }) => ({
    label: name,
    hint: `Step of ${context}`,
    icon: IconSquareRounded,
    target: links.step(context, name),
  }));
}

async function mail(text: string): Promise<PaletteAction[]> {
  const id = Number(/^#?(\d{1,9})$/.exec(text)?.[1]);
  const filter = id ? { search: null, before: id + 1, limit: 1 } : { search: text, before: null, limit: MOST_MAILS };
  return (await call("list_mail", { status: null, run: null, ...filter }))
    .filter((found) => !id || found.id === id)
    .map((found) => ({
      label: found.subject ?? "Waiting to be written",
      hint: `Mail ${found.id}`,
      icon: IconMail,
      target: links.mail(found.id),
    }));
}

function settings(text: string): PaletteAction[] {
  return extensions("settingsSections")
    .filter(({ label }) => text.split(/\s+/).every((word) => `${label} settings`.toLowerCase().includes(word)))
    .map(({ id, label }) => ({ label, hint: "Settings", icon: IconSettings, target: links.settings(id) }));
}

export async function search(typed: string): Promise<PaletteAction[]> {
  const text = typed.toLowerCase();
  const [word = "", ...others] = text.split(/\s+/);
  const rest = others.join(" ");
  const found = await Promise.all([
    settings(text),
    commands(word, rest),
    word === "step" ? steps(rest, true) : steps(text, false),
    // Searching the outbox reads much of it, so it waits to be asked for.
    word === "mail" && rest ? mail(rest) : [],
  ]);
  return found.flat();
}

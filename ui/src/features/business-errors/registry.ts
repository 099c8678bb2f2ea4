import type { BusinessError } from "@/api";
import type { Target } from "@/components";

export const NEW = "new";
export const NEW_ERROR: Target = { to: "/business-errors", search: { number: NEW } };

export function matches({ number, message, group, applications, advice }: BusinessError, text: string): boolean {
  return [number, message, group, ...applications, advice].join("\n").toLowerCase().includes(text.toLowerCase());
}

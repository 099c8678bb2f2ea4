import type { ProcessSummary } from "@/api";

/** The processes whose name or description holds every word of `text`. */
export function matching(processes: ProcessSummary[], text: string): ProcessSummary[] {
  const words = text.toLowerCase().split(/\s+/);
  return processes.filter(({ name, description }) => {
    const searched = `${name} ${description}`.toLowerCase();
    return words.every((word) => searched.includes(word));
  });
}

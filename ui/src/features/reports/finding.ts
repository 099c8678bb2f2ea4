import type { ReportSummary } from "@/api";
import type { Target } from "@/components";

export const NEW_REPORT: Target = { to: "/reports", search: { new: "1", tab: "settings" } };

export const reportTab = (code: string, tab: string | undefined): Target => ({ to: "/reports", search: { code, tab } });

/** The reports whose code, name or recipients hold every word of `text`, by name. */
export function matching(reports: ReportSummary[], text: string): ReportSummary[] {
  const words = text.toLowerCase().split(/\s+/);
  const found = reports.filter(({ code, name, recipients }) => {
    const searched = [code, name, ...recipients].join(" ").toLowerCase();
    return words.every((word) => searched.includes(word));
  });
  return found.sort((one, other) => one.name.localeCompare(other.name));
}

// One draft for the Sheets, Settings and Mail tabs.

import { useMemo } from "react";
import type { ApiError, Report, ReportSheet } from "@/api";
import { toApiError } from "@/api/errors";
import { saveDefinition } from "@/app/saveDefinition";
import { type Draft, useDraft } from "@/components";
import { unusedName } from "../processes/definition";
import { fromRows, type ParameterRow, rowProblems, toRows } from "../processes/parameters";

export type EditedReport = Omit<Report, "parameters"> & { parameters: ParameterRow[]; version: number | null };
export type ReportDraft = Draft<EditedReport>;

interface Events {
  onSaved: (code: string) => void;
  /** With the path of the first field that is wrong. */
  onProblem: (path: string) => void;
}

export const newSheet = (others: ReportSheet[]): ReportSheet => ({
  name: unusedName("Sheet", others),
  sql: "",
  procedure: null,
  parameters: {},
});

export const without = <Item>(items: Item[], index: number): Item[] => items.filter((_, at) => at !== index);

/** Throws what the engine could not see once the parameters are typed. */
export function toReport({ version: _, parameters, ...report }: EditedReport): Report {
  const problems = rowProblems(parameters);
  if (problems.length > 0) throw { kind: "invalid", message: "A parameter is wrong", problems } satisfies ApiError;
  return { ...report, parameters: fromRows(parameters) };
}

/** `version` is null for a report that is not saved yet. */
export function useReportDraft(report: Report, version: number | null, { onSaved, onProblem }: Events): ReportDraft {
  return useDraft({
    needs: "architect",
    saved: useMemo<EditedReport>(
      () => ({ ...report, parameters: toRows(report.parameters), version }),
      [report, version],
    ),
    survives: ["tab"],
    onSave: async (value, base) => {
      try {
        const replaces = base.version === null ? null : { name: base.code, version: base.version };
        return await saveDefinition({ definition: { kind: "report", value: toReport(value) }, replaces });
      } catch (thrown) {
        const [first] = toApiError(thrown).problems;
        if (first) onProblem(first.path);
        throw thrown;
      }
    },
    onSaved: (_, value) => onSaved(value.code),
  });
}

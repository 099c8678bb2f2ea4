import { Autocomplete, SimpleGrid, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { type ReportSheet, useOperation } from "@/api";
import { Notice, Pane } from "@/components";
import type { ReportDraft } from "./useReportDraft";

const keyOf = (name: string): string => name.replace(/^@/, "").toLowerCase();

export function ProcedureFields({
  draft,
  sheet,
  position,
}: {
  draft: ReportDraft;
  sheet: ReportSheet;
  position: number;
}): ReactNode {
  const { connection, parameters: ofReport } = draft.value;
  const name = sheet.procedure ?? "";
  const names = useOperation("list_procedures", connection || undefined, { live: false });
  const isListed = names.data?.some((own) =>
    [own, own.replace(/^(dbo|public)\./, "")].map(keyOf).includes(keyOf(name)),
  );
  const described = useOperation("describe_procedure", isListed ? { connection, name } : undefined, { live: false });
  const declared = described.data?.procedure.parameters.filter(({ direction }) => direction !== "out") ?? [];
  const given = Object.entries(sheet.parameters);
  // An argument that the procedure no longer has stays in view, so that it can be emptied.
  const strays = given.filter(([own]) => !declared.some((parameter) => keyOf(parameter.name) === keyOf(own)));
  const fields = [...declared, ...strays.map(([own]) => ({ name: own, type_name: undefined, default: null }))];
  const failure = names.error ?? described.error;

  function give(parameter: string, text: string): void {
    const others = given.filter(([own]) => keyOf(own) !== keyOf(parameter));
    draft.set(
      `sheet.${position}.parameters`,
      Object.fromEntries(text === "" ? others : [...others, [parameter, text]]),
    );
  }

  return (
    <Pane editedBy="architect">
      <Autocomplete
        label="Procedure"
        placeholder="Pick a procedure or function that returns rows"
        maw={480}
        limit={100}
        data={names.data ?? []}
        {...draft.text(`sheet.${position}.procedure`)}
        error={draft.errorAt(`sheet.${position}.procedure`) ?? draft.errorAt(`sheet.${position}.sql`)}
      />
      {failure && <Notice tone="yellow">{failure.message}</Notice>}
      <SimpleGrid cols={3} spacing="sm">
        {fields.map((field) => {
          const isShared = ofReport.some((row) => keyOf(row.name) === keyOf(field.name));
          return (
            <TextInput
              key={field.name}
              label={field.name}
              description={field.type_name}
              placeholder={
                isShared ? "The report's parameter" : field.default ? `Default: ${field.default}` : "Required"
              }
              value={String(given.find(([own]) => keyOf(own) === keyOf(field.name))?.[1] ?? "")}
              onChange={(event) => give(field.name, event.currentTarget.value)}
            />
          );
        })}
      </SimpleGrid>
    </Pane>
  );
}

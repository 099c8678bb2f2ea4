import { Button, Text } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type FilePreview, type FileSample, pickPath, useAction } from "@/api";
import { ErrorNotice, formatCount, formatNumber, Loading, Notice, notifyError, Section } from "@/components";
import { CreateTable } from "./CreateTable";
import { Mapping } from "./Mapping";
import { PreviewRows } from "./PreviewRows";
import { type FileStep, fileName, mapColumn } from "./settings";

const SHOWN_PROBLEMS = 3;

interface SampleProps {
  step: FileStep;
  sample: FileSample;
  preview: UseQueryResult<FilePreview | null>;
  onChange: (step: FileStep) => void;
  onPick: (path: string) => void;
}

/** What a load would make of one file. */
export function Sample({ step, sample, preview, onChange, onPick }: SampleProps): ReactNode {
  const { data, error, isPending, refetch } = preview;
  const [drafted, setDrafted] = useState<string>();
  const draft = useAction("draft_file_table", { onSuccess: setDrafted });

  async function pick(): Promise<void> {
    const path = await pickPath({ mode: "open", title: "Sample file" });
    if (path !== null) onPick(path);
  }

  const actions = (
    <>
      {data && (
        <Button size="xs" variant="subtle" color="gray" onClick={() => void refetch()}>
          Read again
        </Button>
      )}
      <Button size="xs" variant="default" onClick={() => void pick().catch(notifyError)}>
        Pick a sample file
      </Button>
    </>
  );
  const create = sample.connection !== null && (
    <Button size="xs" variant="default" loading={draft.isPending} onClick={() => draft.mutate(sample)}>
      Create the table
    </Button>
  );

  return (
    <Section
      title="Sample"
      description={data && <span title={data.path}>{fileName(data.path)}</span>}
      actions={actions}
    >
      <ErrorNotice error={error} />
      {isPending && <Loading height={40} />}
      {data === null && (
        <Text c="dimmed">Pick a file to see how it is read, to match its columns, or to create the table from it.</Text>
      )}
      {data && (
        <>
          {data.table_columns === null && data.columns.length > 0 && (
            <Notice tone="yellow" action={create}>
              {missingTable(sample)}
            </Notice>
          )}
          <Verdict preview={data} allowed={step.max_rejects} />
          {data.table_columns !== null && data.columns.length > 0 && (
            <Mapping preview={data} onMap={(position, target) => onChange(mapColumn(step, data, position, target))} />
          )}
          {data.rows.length > 0 && <PreviewRows preview={data} />}
        </>
      )}
      {drafted !== undefined && sample.connection !== null && (
        <CreateTable
          connection={sample.connection}
          drafted={drafted}
          onClose={() => setDrafted(undefined)}
          onCreated={() => void refetch()}
        />
      )}
    </Section>
  );
}

function missingTable({ connection, step }: FileSample): string {
  if (connection === null) return "Pick a connection to match the file with a table.";
  return step.table ? `There is no table ${step.table} yet.` : "Pick a table, or type a name for a new one.";
}

function Verdict({ preview, allowed }: { preview: FilePreview; allowed: number }): ReactNode {
  const { problems, columns, rows, checked_rows, bad_rows, is_whole_file, unfilled } = preview;
  const unmatched = columns.filter((column) => column.problem !== null).length;
  const checked = `${is_whole_file ? "" : "the first "}${formatCount(checked_rows, "row")}`;
  if (problems.length > 0 || unmatched > 0) {
    const matching = unmatched > 0 ? [`${formatCount(unmatched, "column")} below must be matched or left out`] : [];
    return (
      <Notice tone="red" title="This file would be refused.">
        {[...problems.slice(0, SHOWN_PROBLEMS), ...matching].join("\n")}
      </Notice>
    );
  }
  if (preview.table_columns === null) return null;
  if (bad_rows > 0) {
    const causes = rows.flatMap((row) => row.problem ?? []).slice(0, SHOWN_PROBLEMS);
    const title = `${formatNumber(bad_rows)} of ${checked} ${bad_rows === 1 ? "does" : "do"} not fit.`;
    return (
      <Notice tone={bad_rows > allowed ? "red" : "yellow"} title={title}>
        {causes.join("\n")}
      </Notice>
    );
  }
  return (
    <Notice tone="green">
      Every value in {checked} fits its column.
      {unfilled.length > 0 && ` The file has no ${unfilled.join(", ")}.`}
    </Notice>
  );
}

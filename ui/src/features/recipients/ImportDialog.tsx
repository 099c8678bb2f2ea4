import { Checkbox, Group, Select, SimpleGrid, Stack, Text, Textarea } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useMemo, useState } from "react";
import { type ImportOptions, type ImportPeople, type ImportReport, useAction, useOperation } from "@/api";
import { confirm, ErrorNotice, formatCount, formatNumber, Loading, PathInput } from "@/components";
import { ColumnRoles, countOf, ImportPreview } from "./ImportPreview";
import { PLAIN_IMPORT } from "./importOptions";
import { ActionDialog, GroupInput } from "./parts";

const PREVIEW_PAUSE_MS = 300;
const EXTENSIONS = ["xlsx", "xlsm", "xls", "ods", "csv", "tsv", "txt"];
const ENCODINGS = [
  { value: "utf-8", label: "Unicode (UTF-8)" },
  { value: "windows-1252", label: "Western European" },
  { value: "windows-1250", label: "Central European" },
  { value: "windows-1251", label: "Cyrillic" },
  { value: "shift_jis", label: "Japanese" },
  { value: "gbk", label: "Chinese" },
];

function summary(report: ImportReport): string {
  const said = ["new", "changed", "duplicate", "invalid"].filter((verdict) => countOf(report, verdict) > 0);
  return `Imported: ${said.map((verdict) => `${formatNumber(countOf(report, verdict))} ${verdict}`).join(", ")}`;
}

export function ImportDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [{ text, path }, setSource] = useState({ text: "", path: "" });
  const [options, setOptions] = useState(PLAIN_IMPORT);
  const change = (changed: Partial<ImportOptions>): void => setOptions({ ...options, ...changed });
  function readFrom(source: { text: string; path: string }): void {
    setSource(source);
    setOptions({ ...PLAIN_IMPORT, group: options.group });
  }

  const typed = useMemo((): ImportPeople | undefined => {
    if (!path && !text.trim()) return undefined;
    return { source: path ? { kind: "file", path } : { kind: "text", text }, options };
  }, [text, path, options]);
  const [request] = useDebouncedValue(typed, PREVIEW_PAUSE_MS);
  const dryRun = request && { ...request, options: { ...request.options, dry_run: true } };
  const preview = useOperation("import_people", dryRun, { live: false, keepPrevious: true });
  const run = useAction("import_people", { quiet: true, success: summary, onSuccess: onClose });

  const report = request && !preview.error ? preview.data : undefined;
  const count = report ? countOf(report, "new", "changed") : 0;
  const layout = report?.layout;
  const needsEncoding = options.encoding !== null || preview.error?.message.includes("`encoding`");

  async function close(): Promise<void> {
    const question = { title: "Close without importing?", message: "The pasted text is not kept.", action: "Close" };
    if (!text.trim() || (await confirm(question))) onClose();
  }
  return (
    <ActionDialog
      title="Import recipients"
      size={1000}
      action={count > 0 ? `Import ${formatCount(count, "person", "people")}` : "Import"}
      ready={count > 0 && request === typed && !preview.isFetching}
      working={run.isPending}
      onSubmit={() => request && run.mutate(request)}
      onClose={close}
    >
      <SimpleGrid cols={2}>
        <Textarea
          label="Paste from Outlook or Excel"
          placeholder="Payroll <payroll@example.com>; Night shift <night@example.com>"
          rows={4}
          spellCheck={false}
          data-autofocus
          value={text}
          onChange={(event) => readFrom({ text: event.currentTarget.value, path: "" })}
        />
        <Stack gap="xs">
          <PathInput
            label="Or choose a workbook or CSV file"
            mode="open"
            extensions={EXTENSIONS}
            value={path}
            onChange={(chosen) => readFrom({ text, path: chosen })}
          />
          <Group gap="xs" grow>
            <GroupInput
              label="Add everyone to a group"
              placeholder="Optional"
              value={options.group ?? ""}
              onChange={(group) => change({ group })}
            />
            {layout && layout.sheets.length > 1 && (
              <Select
                label="Sheet"
                data={layout.sheets}
                value={layout.sheet}
                onChange={(sheet) => change({ sheet, columns: null })}
              />
            )}
            {needsEncoding && (
              <Select
                label="Encoding"
                data={ENCODINGS}
                value={options.encoding ?? "utf-8"}
                onChange={(encoding) => change({ encoding })}
              />
            )}
          </Group>
        </Stack>
      </SimpleGrid>
      {layout && layout.columns.length > 0 && (
        <ColumnRoles columns={layout.columns} onChange={(columns) => change({ columns, replace_groups: false })} />
      )}
      {report && <ImportPreview report={report} />}
      {layout?.columns.some(({ role }) => role === "groups") && (
        <Checkbox
          label="Also take these people out of groups that their row does not name"
          checked={options.replace_groups}
          onChange={(event) => change({ replace_groups: event.currentTarget.checked })}
        />
      )}
      {!report && preview.isFetching && <Loading height={80} />}
      {!request && <Text c="dimmed">You see what is new, changed, duplicate or invalid before anything is saved.</Text>}
      <ErrorNotice error={preview.error ?? run.error} />
    </ActionDialog>
  );
}

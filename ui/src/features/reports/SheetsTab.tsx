import { Button, NavLink, SegmentedControl, Stack, Text, TextInput } from "@mantine/core";
import {
  IconAlertCircle,
  IconArrowDown,
  IconArrowUp,
  IconEye,
  IconPlus,
  IconTable,
  IconTrash,
} from "@tabler/icons-react";
import { type ReactNode, useRef, useState } from "react";
import type { ReportSheet } from "@/api";
import { Editable, IconButton, Only, Split, SqlEditor, Toolbar, useShortcut } from "@/components";
import { useCompletion } from "../processes/forms/useCompletion";
import { ProcedureFields } from "./ProcedureFields";
import { SheetPreview, usePreview } from "./SheetPreview";
import { newSheet, type ReportDraft, without } from "./useReportDraft";

interface SheetsProps {
  draft: ReportDraft;
  selected: number;
  onSelect: (position: number) => void;
}

export function SheetsTab({ draft, selected, onSelect }: SheetsProps): ReactNode {
  const sheets = draft.value.sheet;
  const position = Math.min(selected, sheets.length - 1);
  const sheet = sheets[position];
  // After a move or a removal, the same position is another sheet.
  const [arrangement, setArrangement] = useState(0);

  function arrange(arranged: ReportSheet[], select: number): void {
    draft.update((report) => ({ ...report, sheet: arranged }));
    setArrangement(arrangement + 1);
    onSelect(select);
  }

  const list = (
    <Stack gap={2} p="xs" style={{ overflow: "auto" }}>
      {sheets.map(({ name }, at) => (
        <NavLink
          // biome-ignore lint/suspicious/noArrayIndexKey: a sheet's name changes as it is typed
          key={at}
          component="button"
          noWrap
          flex="none"
          style={{ borderRadius: 6 }}
          label={name || "(no name)"}
          active={at === position}
          aria-current={at === position}
          leftSection={
            draft.errorAt(`sheet.${at}`) ? (
              <IconAlertCircle size={14} aria-label="Has a problem" />
            ) : (
              <IconTable size={14} />
            )
          }
          onClick={() => onSelect(at)}
        />
      ))}
      {draft.value.format === "csv" ? (
        <Text size="xs" c="dimmed" p="xs">
          A CSV file holds one sheet.
        </Text>
      ) : (
        <Only needs="architect">
          <Button
            size="xs"
            variant="default"
            mt={6}
            flex="none"
            leftSection={<IconPlus size={14} />}
            onClick={() => arrange([...sheets, newSheet(sheets)], sheets.length)}
          >
            Add sheet
          </Button>
        </Only>
      )}
    </Stack>
  );
  const editor = sheet && (
    <SheetEditor
      key={`${arrangement}:${position}`}
      draft={draft}
      sheet={sheet}
      position={position}
      onArrange={arrange}
    />
  );
  return <Split size={190} first={list} second={editor} />;
}

interface SheetEditorProps {
  draft: ReportDraft;
  sheet: ReportSheet;
  position: number;
  onArrange: (sheets: ReportSheet[], select: number) => void;
}

function SheetEditor({ draft, sheet, position, onArrange }: SheetEditorProps): ReactNode {
  const { sheet: sheets, connection } = draft.value;
  const completion = useCompletion(connection || null, sheet.sql ?? "");
  const preview = usePreview(draft.value, position);
  const isProcedure = sheet.procedure !== null;
  // Looking at the other kind of source must not lose what was typed.
  const setAside = useRef<ReportSheet>(undefined);
  useShortcut("mod+Enter", () => !document.querySelector('[role="dialog"]') && preview.start());

  function switchSource(): void {
    const blank = { sql: isProcedure ? "" : null, procedure: isProcedure ? null : "", parameters: {} };
    draft.set(`sheet.${position}`, { ...(setAside.current ?? blank), name: sheet.name });
    setAside.current = sheet;
  }

  function move(to: number): void {
    const others = without(sheets, position);
    onArrange([...others.slice(0, to), sheet, ...others.slice(to)], to);
  }

  const actions = (
    <>
      <Only needs="architect">
        <IconButton
          icon={IconArrowUp}
          label="Move sheet up"
          disabled={position === 0}
          onClick={() => move(position - 1)}
        />
        <IconButton
          icon={IconArrowDown}
          label="Move sheet down"
          disabled={position === sheets.length - 1}
          onClick={() => move(position + 1)}
        />
        <IconButton
          icon={IconTrash}
          label="Remove sheet"
          disabled={sheets.length === 1}
          onClick={() => onArrange(without(sheets, position), Math.max(0, position - 1))}
        />
      </Only>
      <Button variant="default" title="Ctrl+Enter" leftSection={<IconEye size={14} />} onClick={preview.start}>
        Preview
      </Button>
    </>
  );
  const { result } = preview;
  const source = isProcedure ? (
    <ProcedureFields draft={draft} sheet={sheet} position={position} />
  ) : (
    <SqlEditor
      label="Query"
      readOnly={draft.lacks !== null}
      placeholder="select … from …   Write :name for a parameter"
      lineError={result?.outcome === "failed" && result.line ? { line: result.line, message: result.message } : null}
      {...completion}
      {...draft.text(`sheet.${position}.sql`)}
    />
  );
  return (
    <>
      <Toolbar actions={actions}>
        <Editable needs="architect">
          <TextInput
            aria-label="Sheet name"
            placeholder="Sheet name"
            w={220}
            {...draft.text(`sheet.${position}.name`)}
          />
        </Editable>
        {(completion.dialect !== "sqlite" || isProcedure) && (
          <Editable needs="architect">
            <SegmentedControl
              aria-label="Source"
              data={["Query", "Procedure"]}
              value={isProcedure ? "Procedure" : "Query"}
              onChange={switchSource}
            />
          </Editable>
        )}
      </Toolbar>
      <Split stacked size="42%" first={source} second={<SheetPreview preview={preview} />} />
    </>
  );
}

import { MSSQL, PostgreSQL, SQLite, sql } from "@codemirror/lang-sql";
import { Annotation, Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, placeholder as showPlaceholder } from "@codemirror/view";
import { Input } from "@mantine/core";
import { type ReactNode, use, useEffect, useEffectEvent, useId, useLayoutEffect, useRef } from "react";
import { ReadOnlyContext } from "../access";
import { baseExtensions, type LineError, markError } from "./extensions";
import classes from "./SqlEditor.module.css";

const DIALECTS = { mssql: MSSQL, postgres: PostgreSQL, sqlite: SQLite };

export type SqlDialect = keyof typeof DIALECTS;

export interface SqlEditorProps {
  label: string;
  value: string;
  /** Without it the editor is read-only. */
  onChange?: (value: string) => void;
  readOnly?: boolean;
  dialect?: SqlDialect;
  /** Columns by table, for completion; a key may be "schema.table". Keep its identity between renders. */
  tables?: Record<string, readonly string[]>;
  /** A database's error, shown under its line. */
  lineError?: LineError | null;
  /** A problem with the field as a whole. */
  error?: ReactNode;
  description?: ReactNode;
  placeholder?: string;
  /** With a height it is a form field. Without one it fills its parent, with no frame or visible label. */
  height?: number | string;
}

const settings = new Compartment();
const fromProps = Annotation.define<true>();

export function SqlEditor(props: SqlEditorProps): ReactNode {
  const { label, value, onChange, dialect = "postgres", tables, lineError, error, placeholder = "", height } = props;
  const readOnly = use(ReadOnlyContext) || props.readOnly === true || onChange === undefined;
  const invalid = Boolean(error);
  const id = useId();
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent((text: string) => onChange?.(text));

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((change) => change.annotation(fromProps))) changed(state.doc.toString());
    });
    const created = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [baseExtensions, settings.of([]), listener],
    });
    view.current = created;
    return () => created.destroy();
  }, []);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || state.doc.eq(state.toText(value))) return;
    view.current?.dispatch({
      changes: { from: 0, to: state.doc.length, insert: value },
      annotations: [fromProps.of(true), Transaction.addToHistory.of(false)],
    });
  }, [value]);

  useLayoutEffect(() => {
    const problem: Record<string, string> = invalid
      ? { "aria-invalid": "true", "aria-describedby": `${id}-error` }
      : {};
    view.current?.dispatch({
      effects: settings.reconfigure([
        sql({ dialect: DIALECTS[dialect], schema: tables }),
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0", ...problem }),
        placeholder ? showPlaceholder(placeholder) : [],
      ]),
    });
  }, [dialect, tables, readOnly, label, placeholder, invalid, id]);

  const { line, message } = lineError ?? {};
  useEffect(() => {
    const editor = view.current;
    if (!editor) return;
    if (line === undefined || message === undefined) return editor.dispatch({ effects: markError.of(null) });
    const { doc } = editor.state;
    const marked = doc.line(Math.max(1, Math.min(doc.lines, line)));
    editor.dispatch({
      effects: [
        markError.of({ line: marked.number, message }),
        EditorView.scrollIntoView(marked.from, { yMargin: 48 }),
      ],
    });
  }, [line, message]);

  const framed = height !== undefined;
  return (
    <Input.Wrapper
      id={id}
      label={framed ? label : undefined}
      labelElement="div"
      description={props.description}
      error={error}
      className={framed ? undefined : classes.filling}
    >
      <div ref={parent} className={classes.editor} style={{ height }} data-framed={framed} data-invalid={invalid} />
    </Input.Wrapper>
  );
}

import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers, WidgetType } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface LineError {
  /** Counted from 1. */
  line: number;
  message: string;
}

class ErrorMessage extends WidgetType {
  constructor(readonly message: string) {
    super();
  }

  override toDOM(): HTMLElement {
    return Object.assign(document.createElement("div"), { className: "cm-errorMessage", textContent: this.message });
  }
}

export const markError = StateEffect.define<LineError | null>();

const errorMark = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    const effect = effects.find((candidate) => candidate.is(markError));
    if (!effect) return marks.map(changes);
    const error: LineError | null = effect.value;
    if (!error) return Decoration.none;
    const line = newDoc.line(error.line);
    return Decoration.set([
      Decoration.line({ class: "cm-errorLine" }).range(line.from),
      Decoration.widget({ widget: new ErrorMessage(error.message), block: true, side: 1 }).range(line.to),
    ]);
  },
  provide: (field) => EditorView.decorations.from(field),
});

const highlighting = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--dpf-accent)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--dpf-green)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--dpf-yellow)" },
  { tag: [tags.typeName, tags.standard(tags.name)], color: "var(--dpf-blue)" },
  { tag: tags.special(tags.name), color: "var(--dpf-violet)" },
  { tag: tags.comment, color: "var(--dpf-muted)" },
]);

const floating = { border: "1px solid var(--dpf-border-strong)", background: "var(--dpf-surface)", color: "inherit" };

const look = EditorView.theme({
  "&": { position: "absolute !important", inset: 0, fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mantine-font-family-monospace)", fontVariantLigatures: "none", lineHeight: 1.6 },
  ".cm-content": { padding: "8px 0", caretColor: "var(--dpf-text)" },
  ".cm-gutters": { border: "none", background: "var(--dpf-subtle)", color: "var(--dpf-muted)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "34px", padding: "0 8px" },
  ".cm-line": { padding: "0 10px" },
  ".cm-placeholder": { color: "var(--dpf-muted)" },
  ".cm-selectionMatch, &.cm-focused .cm-matchingBracket": { background: "var(--dpf-accent-soft)" },
  ".cm-searchMatch": { background: "var(--dpf-yellow-soft)" },
  ".cm-errorLine, .cm-errorMessage": { background: "var(--dpf-red-soft)", boxShadow: "inset 2px 0 var(--dpf-red)" },
  ".cm-errorMessage": {
    padding: "2px 10px 4px",
    color: "var(--dpf-red)",
    font: "500 12px var(--mantine-font-family)",
    whiteSpace: "pre-wrap",
  },
  ".cm-tooltip": { ...floating, borderRadius: "6px", overflow: "hidden", boxShadow: "var(--mantine-shadow-md)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mantine-font-family-monospace)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 10px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--dpf-accent-soft)", color: "var(--dpf-accent)" },
  ".cm-panels": { borderColor: "var(--dpf-border)", background: "var(--dpf-subtle)", color: "inherit" },
  ".cm-textfield, .cm-button": { ...floating, borderRadius: "4px", fontSize: "12px" },
});

export const baseExtensions: Extension = [
  lineNumbers(),
  history(),
  bracketMatching(),
  closeBrackets(),
  autocompletion({ icons: false }),
  highlightSelectionMatches(),
  syntaxHighlighting(highlighting),
  errorMark,
  look,
  keymap.of([
    // Ctrl+Enter belongs to the screen, where it runs something. Tab leaves the editor unless it completes a name.
    { key: "Mod-Enter", run: () => true },
    { key: "Tab", run: acceptCompletion },
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...historyKeymap,
    ...searchKeymap,
  ]),
];

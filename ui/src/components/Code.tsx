import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import type { ReactNode } from "react";
import classes from "./Code.module.css";
import { IconButton } from "./inputs";

interface CodeProps {
  text: string;
  /** What it is, for screen readers. */
  label: string;
  maxHeight?: number | string;
}

function CodeFrame({ text, label, maxHeight = 360, children }: CodeProps & { children: ReactNode }): ReactNode {
  const { copy, copied, error } = useClipboard();
  return (
    <figure className={classes.frame} aria-label={label}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <pre tabIndex={0} style={{ maxHeight }}>
        {children}
      </pre>
      <IconButton
        className={classes.copy}
        icon={copied ? IconCheck : IconCopy}
        label={error ? "Could not copy" : copied ? "Copied" : "Copy"}
        size={24}
        onClick={() => copy(text)}
      />
    </figure>
  );
}

export function CodeBlock(props: CodeProps): ReactNode {
  return (
    <CodeFrame {...props}>
      <span className={classes.line}>{props.text}</span>
    </CodeFrame>
  );
}

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "header" };

/** Unified diff text. */
export function DiffView(props: CodeProps): ReactNode {
  const lines = props.text.replace(/\n$/, "").split("\n");
  // A removed SQL comment also starts with "---", so a file header is known by the hunk that follows it.
  const startsFile = (index: number): boolean =>
    ["--- ", "+++ ", "@@"].every((prefix, offset) => lines[index + offset]?.startsWith(prefix));
  return (
    <CodeFrame {...props}>
      {lines.map((line, index) => (
        <span
          // biome-ignore lint/suspicious/noArrayIndexKey: lines have no other identity
          key={index}
          className={classes.line}
          data-kind={startsFile(index) || startsFile(index - 1) ? "header" : LINE_KINDS[line.charAt(0)]}
        >
          {`${line}\n`}
        </span>
      ))}
    </CodeFrame>
  );
}

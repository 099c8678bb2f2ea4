import { SegmentedControl } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { MailContent } from "@/api";
import classes from "./mail.module.css";

/** A mail's subject and body, filling its parent. */
export function MailBody({ content }: { content: MailContent }): ReactNode {
  const [format, setFormat] = useState("HTML");
  return (
    <div className={classes.letter}>
      <div className={classes.subject}>
        <span data-testid="subject">{content.subject}</span>
        <SegmentedControl
          aria-label="Format"
          size="xs"
          flex="none"
          data={["HTML", "Text"]}
          value={format}
          onChange={setFormat}
        />
      </div>
      {format === "HTML" ? (
        // The empty sandbox runs no script, and the window's policy lets it load nothing.
        // A new frame for each text, since a frame's navigations would join the window's Back history.
        <iframe key={content.html} className={classes.frame} title="Mail body" sandbox="" srcDoc={content.html} />
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
        <pre className={classes.plain} tabIndex={0}>
          {content.text}
        </pre>
      )}
    </div>
  );
}

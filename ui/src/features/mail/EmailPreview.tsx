import { Select, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { call, type Email, useOperation } from "@/api";
import { links } from "@/app/location";
import { formatTime, LinkButton, Loaded, Notice, Only, Toolbar, useEnvironment } from "@/components";
import { MailBody } from "./MailBody";
import { SendTest } from "./SendTest";

export function EmailPreview({ process, email }: { process: string; email: Email }): ReactNode {
  const [run, setRun] = useState<number | null>(null);
  const [subject] = useDebouncedValue(email.subject, 200);
  const [body] = useDebouncedValue(email.body, 200);
  const shown = { on: email.on, subject, body, to: [], cc: [], bcc: [] };
  const query = useOperation("preview_email", { process, email: shown, run }, { keepPrevious: true });
  return (
    <Loaded query={query}>
      {(preview) => (
        <>
          <Toolbar
            actions={
              <Only needs="operator">
                <SendTest size="xs" send={(to) => call("send_test_email", { preview: { process, email, run }, to })} />
              </Only>
            }
          >
            <Text fw={600}>Preview</Text>
            {preview.run === null ? (
              <Text c="dimmed">with made-up values: no run has ended this way</Text>
            ) : (
              <Select
                aria-label="Run to preview"
                w={260}
                allowDeselect={false}
                data={preview.runs.map((past) => ({
                  value: String(past.run),
                  label: `Run ${past.run}, ${formatTime(past.started)}`,
                }))}
                value={String(preview.run)}
                onChange={(value) => setRun(Number(value))}
              />
            )}
          </Toolbar>
          {preview.problems.length > 0 && (
            <Notice banner tone="red">
              {preview.problems.map((problem) => problem.message).join("\n")}
            </Notice>
          )}
          <MailBody content={preview.content} />
        </>
      )}
    </Loaded>
  );
}

/** Says so when the settings would hold this mail. */
export function DeliveryWarning(): ReactNode {
  const environment = useEnvironment();
  const server = useOperation("get_mail_server", null).data;
  if (!server || (server.version !== null && (environment === "production" || server.smtp.redirect_to))) return null;
  return (
    <Notice
      banner
      tone="yellow"
      title="Mail will be held."
      action={
        <LinkButton variant="default" size="xs" target={links.settings("mail")}>
          Open settings
        </LinkButton>
      }
    >
      {server.version === null
        ? "No mail server is set up."
        : "Outside production it goes to one test address, and none is set."}
    </Notice>
  );
}

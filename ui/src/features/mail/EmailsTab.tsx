import { Button, Group, Stack, Text } from "@mantine/core";
import { IconMail, IconPlus, IconTrash } from "@tabler/icons-react";
import { Fragment, type ReactNode, useState } from "react";
import { type Email, type EmailReach, type Event, type Process, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  Editable,
  EmptyState,
  ErrorNotice,
  formatNumber,
  IconButton,
  Loaded,
  Only,
  Pane,
  SaveButtons,
  Section,
  Split,
  TextLink,
  Toolbar,
  useDraft,
} from "@/components";
import { isSame } from "@/components/form/paths";
import { saveProcess } from "../processes/definition";
import { FIELD_LABELS } from "./AudienceInput";
import { EmailEditor } from "./EmailEditor";
import { DeliveryWarning, EmailPreview } from "./EmailPreview";
import classes from "./mail.module.css";

const OUTCOMES: { on: Event; title: string; noun: string }[] = [
  { on: "error", title: "When it fails", noun: "failure" },
  { on: "warning", title: "When it warns", noun: "warning" },
  { on: "success", title: "When it succeeds", noun: "success" },
];
const NAMED_PEOPLE = 12;

export default function EmailsTab({ process }: { process: string }): ReactNode {
  return (
    <Loaded query={useOperation("get_definition", { kind: "process", name: process })}>
      {({ definition, version }) =>
        definition.kind === "process" && <Emails key={process} process={definition.value} version={version} />
      }
    </Loaded>
  );
}

const listsOf = ({ to, cc, bcc }: Email): string => JSON.stringify([to, cc, bcc]);

function Emails({ process, version }: { process: Process; version: number }): ReactNode {
  const draft = useDraft({
    needs: "architect",
    saved: { process, version },
    problemsUnder: "process",
    onSave: (value, base) =>
      // Laid over the latest version, so that only a change to the emails is a conflict.
      saveProcess(
        { ...process, email: value.process.email },
        { name: process.name, version: isSame(process.email, base.process.email) ? version : base.version },
      ),
  });
  const reaches = useOperation("email_reach", process.name).data;
  const emails = draft.value.process.email;
  const [chosen, choose] = useState(0);
  const selected = Math.min(chosen, emails.length - 1);
  const current = emails[selected];

  const setEmails = (email: Email[]): void => draft.set("process.email", email);
  function add(on: Event): void {
    setEmails([...emails, { on, subject: null, body: null, to: [], cc: [], bcc: [] }]);
    choose(emails.length);
  }
  // The engine resolves only saved lists.
  const reachOf = (email: Email): EmailReach | undefined =>
    reaches?.[process.email.findIndex((saved) => listsOf(saved) === listsOf(email))];

  const outcomes = OUTCOMES.map(({ on, title, noun }) => (
    <Section
      key={on}
      title={title}
      actions={
        <Only needs="architect">
          <Button
            variant="default"
            size="xs"
            aria-label={`Add email on ${noun}`}
            leftSection={<IconPlus size={14} />}
            onClick={() => add(on)}
          >
            Add email
          </Button>
        </Only>
      }
    >
      {!emails.some((email) => email.on === on) && <Text c="dimmed">Nobody is told.</Text>}
      {emails.map(
        (email, index) =>
          email.on === on && (
            // biome-ignore lint/suspicious/noArrayIndexKey: an email has no identity but its position
            <Stack key={index} gap="sm" className={classes.email}>
              <Group gap="xs" wrap="nowrap" align="flex-start">
                <Told
                  email={email}
                  reach={reachOf(email)}
                  hasError={Boolean(draft.errorAt(`process.email.${index}`))}
                />
                {index !== selected && (
                  <Button variant="default" size="xs" flex="none" onClick={() => choose(index)}>
                    {draft.lacks ? "Show" : "Edit"}
                  </Button>
                )}
                <Only needs="architect">
                  <IconButton
                    icon={IconTrash}
                    label="Remove this email"
                    onClick={() => setEmails(emails.toSpliced(index, 1))}
                  />
                </Only>
              </Group>
              {index === selected && (
                <Editable needs="architect">
                  <EmailEditor
                    email={email}
                    onChange={(changed) => draft.set(`process.email.${index}`, changed)}
                    errorAt={(path) => draft.errorAt(`process.email.${index}.${path}`)}
                  />
                </Editable>
              )}
            </Stack>
          ),
      )}
    </Section>
  ));

  return (
    <>
      <ErrorNotice banner error={draft.error} />
      {current && <DeliveryWarning />}
      <Split
        size="clamp(400px, 45%, 640px)"
        first={
          <>
            <Toolbar actions={<SaveButtons draft={draft} />}>
              <Text fw={600}>Who is told</Text>
            </Toolbar>
            <Pane>{outcomes}</Pane>
          </>
        }
        second={
          current ? (
            <EmailPreview key={selected} process={process.name} email={current} />
          ) : (
            <EmptyState
              icon={IconMail}
              title="Nobody hears if this process fails"
              action={
                <Only needs="architect">
                  <Button onClick={() => add("error")}>Add a failure email</Button>
                </Only>
              }
            >
              Choose who is told. The standard mail already has the failed step, its error and a table of steps.
            </EmptyState>
          )
        }
      />
    </>
  );
}

/** An email's lists, resolved to people. */
function Told({
  email,
  reach,
  hasError,
}: {
  email: Email;
  reach: EmailReach | undefined;
  hasError: boolean;
}): ReactNode {
  const entries = [...email.to, ...email.cc, ...email.bcc];
  const line = (content: ReactNode, color?: string): ReactNode => (
    <Text flex={1} pt={3} c={hasError ? "red" : color}>
      {content}
    </Text>
  );
  if (entries.length === 0) return line("Nobody is on this list yet.", "dimmed");
  if (!reach) return line(`Goes to ${entries.join(", ")} once saved.`, "dimmed");
  if (reach.total === 0)
    return line("Nobody gets this: everyone on the list is inactive, or its groups are empty.", "yellow");
  return line(
    <>
      Goes to{" "}
      {reach.people.slice(0, NAMED_PEOPLE).map(({ address, name, field, refusal }, index) => (
        <Fragment key={address}>
          {index > 0 && ", "}
          <span title={refusal ?? address}>
            <TextLink target={links.recipients(address)} underline="always" c={refusal ? "red" : undefined}>
              {name || address}
            </TextLink>
          </span>
          {field !== "to" && ` (${FIELD_LABELS[field]})`}
          {refusal && " (refused last time)"}
        </Fragment>
      ))}
      {reach.total > NAMED_PEOPLE && ` and ${formatNumber(reach.total - NAMED_PEOPLE)} more`}
    </>,
  );
}

import { Button, Text } from "@mantine/core";
import { IconSend, IconX } from "@tabler/icons-react";
import { Fragment, type ReactNode, useState } from "react";
import { call, type MailDetail as Mail, type MailRecipient, type MailSummary, useAction, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  confirm,
  FormModal,
  formatCount,
  IconButton,
  LinkButton,
  Loaded,
  Notice,
  notifySuccess,
  Only,
  TextLink,
  Time,
  Toolbar,
  useConfirmInProduction,
  useDraft,
} from "@/components";
import { EntriesInput, FIELD_LABELS } from "./AudienceInput";
import { MailStatusBadge } from "./columns";
import { MailBody } from "./MailBody";
import classes from "./mail.module.css";

const LISTED_RECIPIENTS = 100;

interface MailDetailProps {
  id: number;
  /** Shows another mail, or none. */
  onOpen: (id: number | undefined) => void;
}

export function MailDetail({ id, onOpen }: MailDetailProps): ReactNode {
  const query = useOperation("get_mail", id);
  const [isResending, setResending] = useState(false);
  const confirmInProduction = useConfirmInProduction();
  function showResult(tried: MailSummary): void {
    if (tried.status === "sent") notifySuccess("Sent");
    setResending(false);
    onOpen(tried.id);
  }
  const send = useAction("resend_mail", { onSuccess: showResult });
  const discard = useAction("discard_mail");

  async function sendNow({ status, recipient_count }: Mail): Promise<void> {
    const title = `Send this to ${formatCount(recipient_count, "recipient")}?`;
    if (status === "waiting" || (await confirmInProduction({ title, action: "Send" }))) send.mutate({ id, to: null });
  }

  async function giveUp(): Promise<void> {
    const message = "It stays in this list, and you can still resend it.";
    if (await confirm({ title: "Discard this mail?", message, action: "Discard", danger: true })) discard.mutate(id);
  }

  return (
    <Loaded query={query}>
      {(mail) => {
        const isUnsent = mail.status === "waiting" || mail.status === "held";
        return (
          <>
            <Toolbar
              actions={
                <>
                  {(isUnsent || mail.status === "refused") && (
                    <Only needs="operator">
                      <Button variant="default" size="xs" onClick={giveUp}>
                        Discard
                      </Button>
                    </Only>
                  )}
                  <Only needs="operator">
                    <Button
                      variant="default"
                      size="xs"
                      leftSection={<IconSend size={14} />}
                      loading={send.isPending || mail.status === "sending"}
                      onClick={() => (isUnsent ? sendNow(mail) : setResending(true))}
                    >
                      {isUnsent ? "Send now" : "Resend"}
                    </Button>
                  </Only>
                  <IconButton icon={IconX} label="Close" onClick={() => onOpen(undefined)} />
                </>
              }
            >
              <MailStatusBadge mail={mail} />
              <Text c="dimmed">Mail {id}</Text>
            </Toolbar>
            <Explanation mail={mail} />
            <Envelope mail={mail} />
            <MailBody content={mail.content} />
            {isResending && <ResendDialog mail={mail} onSent={showResult} onClose={() => setResending(false)} />}
          </>
        );
      }}
    </Loaded>
  );
}

function Explanation({ mail }: { mail: Mail }): ReactNode {
  if (!mail.reason) return null;
  const tone =
    mail.status === "refused" ? "red" : mail.status === "repeat" || mail.status === "discarded" ? "blue" : "yellow";
  const isAboutSettings = mail.status === "held" || mail.status === "waiting";
  const action = (isAboutSettings || mail.covered_by !== null) && (
    <LinkButton
      variant="default"
      size="xs"
      target={mail.covered_by ? links.mail(mail.covered_by) : links.settings("mail")}
    >
      {mail.covered_by ? (mail.status === "repeat" ? "Open the summary" : "Open the copy") : "Open settings"}
    </LinkButton>
  );
  return (
    <Notice banner tone={tone} action={action}>
      {mail.reason}
    </Notice>
  );
}

function Addresses({ recipients }: { recipients: MailRecipient[] }): ReactNode {
  const refusedFirst = recipients.toSorted((a, b) => Number(b.status === "refused") - Number(a.status === "refused"));
  return (
    <>
      {refusedFirst.slice(0, LISTED_RECIPIENTS).map(({ address, name, status, reply }, index) => (
        <Fragment key={address}>
          {index > 0 && ", "}
          <Text span inherit c={status === "refused" ? "red" : undefined} title={reply ?? name}>
            {address}
            {status === "refused" && " (refused)"}
          </Text>
        </Fragment>
      ))}
      {recipients.length > LISTED_RECIPIENTS && ` and ${recipients.length - LISTED_RECIPIENTS} more`}
    </>
  );
}

function Envelope({ mail }: { mail: Mail }): ReactNode {
  const lists = Object.entries(FIELD_LABELS).map(([field, label]): [string, ReactNode] => {
    const recipients = mail.recipients.filter((recipient) => recipient.field === field);
    return [label, recipients.length > 0 && <Addresses key={field} recipients={recipients} />];
  });
  const rows: Record<string, ReactNode> = {
    From: mail.from,
    ...Object.fromEntries(lists),
    "Redirected to": mail.redirected_to,
    [mail.sent ? "Sent" : "Written"]: <Time value={mail.sent ?? mail.created} />,
    "Next attempt": mail.next_attempt && (
      <>
        <Time value={mail.next_attempt} />, after {formatCount(mail.attempts, "attempt")}
      </>
    ),
    About: mail.run !== null && (
      <TextLink target={links.run(mail.run)}>
        Run {mail.run} of {mail.process}
      </TextLink>
    ),
    Attachment: mail.attachment && `${mail.attachment}${mail.sent && !mail.attached ? " (left out)" : ""}`,
  };
  return (
    <dl className={classes.envelope} tabIndex={0}>
      {Object.entries(rows)
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

interface ResendDialogProps {
  mail: Mail;
  onSent: (copy: MailSummary) => void;
  onClose: () => void;
}

function ResendDialog({ mail, onSent, onClose }: ResendDialogProps): ReactNode {
  const refused = mail.recipients.filter((recipient) => recipient.status === "refused");
  const draft = useDraft({
    saved: { to: (refused.length > 0 ? refused : mail.recipients).map((recipient) => recipient.address) },
    onSave: ({ to }) => call("resend_mail", { id: mail.id, to }),
    onSaved: onSent,
  });
  return (
    <FormModal title="Resend" action="Send" draft={draft} onClose={onClose}>
      <Text c="dimmed">
        {refused.length > 0 && "These addresses did not get it. "}A copy is sent; anyone who was in Cc or Bcc stays
        there.
      </Text>
      <EntriesInput label="Recipients" onlyPeople {...draft.list("to")} />
    </FormModal>
  );
}

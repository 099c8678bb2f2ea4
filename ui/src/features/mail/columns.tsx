import type { ReactNode } from "react";
import type { MailStatus, MailSummary } from "@/api";
import { type Column, type Status, StatusBadge, Time } from "@/components";

const LOOKS: Record<MailStatus, [Status, string]> = {
  waiting: ["pending", "Waiting"],
  sending: ["running", "Sending"],
  held: ["warning", "Held"],
  sent: ["success", "Sent"],
  refused: ["failed", "Refused"],
  repeat: ["skipped", "Repeat"],
  no_recipients: ["no_work", "No recipients"],
  discarded: ["cancelled", "Discarded"],
};

export function MailStatusBadge({ mail, plain }: { mail: MailSummary; plain?: boolean }): ReactNode {
  const isPartial = mail.status === "sent" && mail.refused_count > 0;
  const [status, label] = isPartial ? (["warning", "Partly sent"] as const) : LOOKS[mail.status];
  return <StatusBadge status={status} label={label} plain={plain} />;
}

function addressees({ redirected_to, first_recipient, recipient_count }: MailSummary): string {
  if (redirected_to) return `${redirected_to} (redirected)`;
  return `${first_recipient ?? "–"}${recipient_count > 1 ? ` +${recipient_count - 1}` : ""}`;
}

export const COLUMNS = {
  status: { id: "status", header: "Status", width: 132, cell: (mail) => <MailStatusBadge mail={mail} plain /> },
  subject: { id: "subject", header: "Subject", cell: (mail) => mail.subject ?? mail.process ?? `Mail ${mail.id}` },
  to: { id: "to", header: "To", width: 220, cell: addressees },
  reason: { id: "reason", header: "Note", cell: (mail) => mail.reason ?? "" },
  written: { id: "written", header: "Written", width: 110, cell: (mail) => <Time value={mail.created} relative /> },
} satisfies Record<string, Column<MailSummary>>;

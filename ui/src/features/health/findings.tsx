import type { Finding, Kind } from "@/api";
import { links } from "@/app/location";
import { type Column, type Target, TextLink } from "@/components";
import { groupLink } from "../recipients/groupLink";
import classes from "./health.module.css";

export const KIND_LABELS: Record<Kind, string> = {
  smtp: "Mail server",
  connection: "Connection",
  group: "Group",
  recipient: "Recipient",
  business_error: "Business error",
  report: "Report",
  process: "Process",
  schedule: "Schedule",
  test: "Test case",
};

/** Where it can be put right. */
export function targetOf({ object_kind, object, step, kind, unused }: Finding): Target {
  const targets: Record<Kind, Target> = {
    smtp: links.settings("mail"),
    connection: links.settings("connections"),
    group: groupLink(object),
    recipient: links.recipients(object),
    business_error: links.businessErrors(Number(object)),
    report: links.reports(object),
    // Every other warning about a process is about its emails.
    process: kind === "warning" && !unused ? links.process(object, "emails") : links.step(object, step ?? undefined),
    schedule: links.schedules(object),
    test: { ...links.bench(), search: { view: "cases" } },
  };
  return targets[object_kind];
}

export const ROW_HEIGHT = 48;

export const columnsWith = (messageHeader: string, message: (finding: Finding) => string): Column<Finding>[] => [
  { id: "kind", header: "Kind", width: 130, cell: ({ object_kind }) => KIND_LABELS[object_kind] },
  {
    id: "object",
    header: "Name",
    width: 230,
    cell: (finding) => <TextLink target={targetOf(finding)}>{finding.object}</TextLink>,
  },
  {
    id: "message",
    header: messageHeader,
    cell: (finding) => (
      <span className={classes.message} title={finding.message}>
        {message(finding)
          .split("`")
          // biome-ignore lint/suspicious/noArrayIndexKey: pieces of one text
          .map((piece, index) => (index % 2 === 1 ? <strong key={index}>{piece}</strong> : piece))}
      </span>
    ),
  },
];

export function matching(findings: Finding[], search: string): Finding[] {
  const words = search.toLowerCase().split(/\s+/);
  return findings.filter(({ object_kind, object, message }) => {
    const text = `${KIND_LABELS[object_kind]} ${object} ${message}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

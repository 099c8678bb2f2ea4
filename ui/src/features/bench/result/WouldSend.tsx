import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { WouldSend as Mail } from "@/api";
import { CodeBlock, Facts, formatNumber, Notice, Section } from "@/components";

const FIELDS = { to: "To", cc: "Cc", bcc: "Bcc" };

export function WouldSend({ mail }: { mail: Mail[] }): ReactNode {
  if (mail.length === 0)
    return <Text c="dimmed">The process has no email for this outcome, so nobody would be told.</Text>;
  return mail.map(({ content, reach }, index) => {
    const lists = Object.entries(FIELDS).map(([field, label]) => {
      const people = reach.people.filter((person) => person.field === field);
      return [label, people.map(({ address }) => address).join(", ") || undefined];
    });
    const more = reach.total - reach.people.length;
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: an email is known by its position
      <Section key={index} title={content.subject} description="Not sent">
        <Facts items={{ ...Object.fromEntries(lists), And: more > 0 ? `${formatNumber(more)} more` : undefined }} />
        {reach.total === 0 && <Notice tone="yellow">Nobody is on this email's lists.</Notice>}
        <CodeBlock label="Text of the email" text={content.text} />
      </Section>
    );
  });
}

import { useLocation } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { links } from "@/app/location";
import { formatCount, LinkButton, Notice, Time } from "@/components";

export default function UnsentNotice(): ReactNode {
  const { data } = useOperation("unsent_mail", null, { every: 60_000 });
  const isOnMailScreen = useLocation({ select: ({ pathname }) => pathname === "/mail" });
  if (!data?.oldest || isOnMailScreen) return null;
  const { id, status, created } = data.oldest;
  const cause = status === "held" ? "is held" : status === "refused" ? "was refused" : "is waiting for the mail server";
  return (
    <Notice
      banner
      tone="yellow"
      title={`${formatCount(data.overdue, "message")} not sent.`}
      action={
        <LinkButton variant="default" size="xs" target={links.mail(id)}>
          See why
        </LinkButton>
      }
    >
      {data.overdue > 1 ? "The oldest" : "It"} was written <Time value={created} relative /> and {cause}.
    </Notice>
  );
}

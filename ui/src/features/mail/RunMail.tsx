import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { links } from "@/app/location";
import { DataTable, Section } from "@/components";
import { COLUMNS } from "./columns";

export default function RunMail({ run }: { run: number }): ReactNode {
  const navigate = useNavigate();
  const { data } = useOperation("list_mail", { run, status: null, search: null, before: null, limit: 1000 });
  if (!data?.length) return null;
  return (
    <Section title="Mail" flush>
      <DataTable
        label="Mail of this run"
        columns={[COLUMNS.status, COLUMNS.subject, COLUMNS.to, COLUMNS.reason]}
        rows={data}
        rowKey={(mail) => mail.id}
        onOpen={(mail) => void navigate(links.mail(mail.id))}
        maxHeight={240}
        empty={null}
      />
    </Section>
  );
}

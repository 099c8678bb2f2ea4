import { Text } from "@mantine/core";
import { IconFileSpreadsheet, IconPlus, IconSearch } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type ReportSummary, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  type Column,
  DataTable,
  EmptyState,
  formatCount,
  formatNumber,
  LinkButton,
  Loaded,
  Only,
  Page,
  SearchInput,
  StatusBadge,
  TextLink,
  Time,
  Toolbar,
} from "@/components";
import { matching, NEW_REPORT } from "./finding";

const dimmed = (text: string): ReactNode => (
  <Text span inherit c="dimmed">
    {text}
  </Text>
);

const COLUMNS: Column<ReportSummary>[] = [
  { id: "name", header: "Report", cell: ({ code, name }) => <TextLink target={links.reports(code)}>{name}</TextLink> },
  {
    id: "file",
    header: "File",
    cell: ({ code, format, split_by: column }) => (
      <>
        {code}.{format} {column && dimmed(`for each ${column}`)}
      </>
    ),
  },
  { id: "to", header: "Goes to", cell: ({ recipients }) => recipients.join(", ") || dimmed("Its folder only") },
  {
    id: "status",
    header: "Last result",
    width: 130,
    cell: ({ last }) => (last ? <StatusBadge plain status={last.status} /> : dimmed("Never run")),
  },
  { id: "when", header: "Last run", width: 120, cell: ({ last }) => <Time relative value={last?.requested} /> },
  { id: "rows", header: "Rows", width: 100, align: "right", cell: ({ last }) => formatNumber(last?.rows) },
];

export function ReportList(): ReactNode {
  const reports = useOperation("list_reports", null);
  const navigate = useNavigate();
  const [text, setText] = useState("");
  const count = reports.data?.length;
  const create = (
    <Only needs="architect">
      <LinkButton target={NEW_REPORT} leftSection={<IconPlus size={14} />}>
        New report
      </LinkButton>
    </Only>
  );
  return (
    <Page title="Reports" meta={count ? formatCount(count, "report") : undefined} actions={count ? create : undefined}>
      <Loaded query={reports}>
        {(all) =>
          all.length === 0 ? (
            <EmptyState icon={IconFileSpreadsheet} title="No reports yet" action={create}>
              A report turns queries into a workbook or a CSV file, keeps it in a folder and mails it.
            </EmptyState>
          ) : (
            <>
              <Toolbar>
                <SearchInput label="Search reports" onSearch={setText} />
              </Toolbar>
              <DataTable
                label="Reports"
                columns={COLUMNS}
                rows={matching(all, text)}
                rowKey={({ code }) => code}
                onOpen={({ code }) => navigate(links.reports(code))}
                empty={
                  <EmptyState icon={IconSearch} title="No report matches">
                    Search by name, code or recipient.
                  </EmptyState>
                }
              />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

import { Button } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type Report, useOperation } from "@/api";
import { links, useSearchParam } from "@/app/location";
import { ErrorNotice, Notice, Page, PageTabs, Pane, SaveButtons, StatusBadge, Time } from "@/components";
import { ScheduleList } from "../schedules/ScheduleList";
import { FilesTab } from "./FilesTab";
import { reportTab } from "./finding";
import { MailTab } from "./MailTab";
import { ReportActions } from "./ReportActions";
import { RunsTab } from "./RunsTab";
import { SettingsTab } from "./SettingsTab";
import { SheetsTab } from "./SheetsTab";
import { useReportDraft } from "./useReportDraft";

const MAIL_FIELDS = ["to", "cc", "bcc", "subject", "body", "alert", "email", "split_by"];

/** `version` is null for a new report. */
export function ReportEditor({ report, version }: { report: Report; version: number | null }): ReactNode {
  const { code } = report;
  const isNew = version === null;
  const navigate = useNavigate();
  const [tab, setTab] = useSearchParam("tab");
  const [sheet, setSheet] = useState(0);
  const draft = useReportDraft(report, version, {
    onSaved: (saved) => saved !== code && void navigate({ ...reportTab(saved, tab), replace: true }),
    onProblem(path) {
      const [field = "", position] = path.split(".");
      if (field === "sheet") setSheet(Number(position ?? 0));
      setTab(field === "sheet" ? "sheets" : MAIL_FIELDS.includes(field) ? "mail" : "settings");
    },
  });
  const latest = useOperation("list_report_runs", isNew ? undefined : { code, offset: 0, limit: 20 }).data ?? [];
  const last = latest.find(({ task }) => task === "run");
  const isBusy = latest.some(({ status }) => status === "running" || status === "pending");
  const hasFailed = last?.status === "failed" || last?.status === "interrupted";

  const schedules = (
    <Pane>
      <ScheduleList target={{ report: code }} />
    </Pane>
  );
  const tabsOfSaved = [
    { id: "schedules", label: "Schedules", content: schedules },
    { id: "runs", label: "Runs", content: <RunsTab code={code} /> },
    { id: "files", label: "Files", content: <FilesTab code={code} /> },
  ];
  return (
    <Page
      title={isNew ? "New report" : report.name || code}
      parent={{ label: "Reports", target: links.reports() }}
      meta={
        last && (
          <>
            <StatusBadge status={last.status} />
            <Time relative value={last.ended ?? last.requested} />
          </>
        )
      }
      actions={
        isNew ? (
          <SaveButtons isNew draft={draft} />
        ) : (
          <ReportActions report={report} draft={draft} isBusy={isBusy} onStarted={() => setTab("runs")} />
        )
      }
    >
      <ErrorNotice banner error={draft.error} />
      {hasFailed && !draft.error && tab !== "runs" && (
        <Notice
          banner
          tone="red"
          title="The last run failed."
          action={
            <Button size="xs" variant="default" onClick={() => setTab("runs")}>
              See runs
            </Button>
          }
        >
          {last.message?.split("\n")[0]?.slice(0, 300)}
        </Notice>
      )}
      <PageTabs
        value={tab}
        onChange={setTab}
        tabs={[
          {
            id: "sheets",
            label: "Sheets",
            count: draft.value.sheet.length,
            content: <SheetsTab draft={draft} selected={sheet} onSelect={setSheet} />,
          },
          {
            id: "settings",
            label: "Settings",
            content: <SettingsTab draft={draft} />,
          },
          {
            id: "mail",
            label: "Mail",
            content: <MailTab draft={draft} />,
          },
          ...(isNew ? [] : tabsOfSaved),
        ]}
      />
    </Page>
  );
}

import { Button, Select } from "@mantine/core";
import { IconFileSpreadsheet } from "@tabler/icons-react";
import { type ReactNode, useMemo } from "react";
import { pickPath, useAction, useOperation } from "@/api";
import { useSearchParam } from "@/app/location";
import { formatCount, formatTime, Page, PageTabs, SearchInput, Toolbar, useNow } from "@/components";
import { BusinessErrorsTab } from "./BusinessErrorsTab";
import { DependenciesTab } from "./DependenciesTab";
import { GridTab } from "./GridTab";
import { RunsTab } from "./RunsTab";
import { StepsTab } from "./StepsTab";
import { TrendsTab } from "./TrendsTab";
import { DEFAULT_PERIOD, dayOf, filterOf, PERIODS, STATUS_GROUPS } from "./view";

const STATUS_CHOICES = Object.entries(STATUS_GROUPS).map(([value, { label }]) => ({ value, label }));

export default function HistoryPage(): ReactNode {
  const [tab, setTab] = useSearchParam("tab");
  const [process, setProcess] = useSearchParam("process");
  const [status, setStatus] = useSearchParam("status");
  const [period, setPeriod] = useSearchParam("period");
  const [search, setSearch] = useSearchParam("search");
  const minute = Math.floor(useNow(60_000) / 60_000) * 60_000;
  const view = useMemo(
    () => filterOf({ process, status, period, search }, minute),
    [process, status, period, search, minute],
  );
  const names = useOperation("process_names", null).data ?? [];
  const exporting = useAction("export_history", { success: (runs) => `Exported ${formatCount(runs, "run")}` });
  const day = dayOf(period);

  async function exportRuns(): Promise<void> {
    const path = await pickPath({ mode: "save", title: "Export runs", extensions: ["xlsx"], fileName: "history.xlsx" });
    if (path) exporting.mutate({ filter: view.filter, limit: null, path });
  }

  const isGraph = tab === "dependencies";
  const filters = (
    <Toolbar>
      <Select
        aria-label="Process"
        placeholder="All processes"
        w={220}
        searchable
        clearable
        clearButtonProps={{ "aria-label": "Show all processes" }}
        limit={100}
        data={process && !names.includes(process) ? [process, ...names] : names}
        value={process ?? null}
        onChange={setProcess}
      />
      {!isGraph && (
        <>
          <Select
            aria-label="Result"
            placeholder="Any result"
            w={170}
            clearable
            clearButtonProps={{ "aria-label": "Show any result" }}
            data={STATUS_CHOICES}
            value={status ?? null}
            onChange={setStatus}
          />
          <Select
            aria-label="Period"
            w={150}
            allowDeselect={false}
            data={day && period ? [{ value: period, label: formatTime(day.getTime(), "date") }, ...PERIODS] : PERIODS}
            value={period ?? DEFAULT_PERIOD}
            onChange={setPeriod}
          />
          <SearchInput label="Search error text" defaultValue={search} onSearch={setSearch} />
        </>
      )}
    </Toolbar>
  );
  const tabs = [
    { id: "trends", label: "Trends", content: <TrendsTab view={view} /> },
    { id: "runs", label: "Runs", content: <RunsTab filter={view.filter} /> },
    { id: "grid", label: "Grid", content: <GridTab filter={view.filter} /> },
    { id: "steps", label: "Steps", content: <StepsTab filter={view.filter} /> },
    { id: "errors", label: "Business errors", content: <BusinessErrorsTab view={view} /> },
    { id: "dependencies", label: "Dependencies", content: <DependenciesTab process={process} /> },
  ];
  return (
    <Page
      title="History"
      actions={
        <Button
          variant="default"
          leftSection={<IconFileSpreadsheet size={14} />}
          loading={exporting.isPending}
          onClick={exportRuns}
        >
          Export
        </Button>
      }
    >
      {filters}
      <PageTabs tabs={tabs} value={tab} onChange={setTab} />
    </Page>
  );
}

import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useCallback, useMemo } from "react";
import { type MeasuredRun, useOperation } from "@/api";
import { Chart, type ChartProps, formatCount, Loaded, Pane, Section, STATUSES, type Status } from "@/components";
import { DURATION, MeasureChart, VOLUME } from "./MeasureChart";
import { NoRuns } from "./NoRuns";
import { bucketLabels, isHourly, periodOf, type View } from "./view";

const CHARTED_RUNS = 500;
/** From the bottom: trouble stands on the axis, where its height is easiest to compare. */
const STACK: Status[] = ["failed", "interrupted", "cancelled", "warning", "success", "no_work", "running"];

export function TrendsTab({ view }: { view: View }): ReactNode {
  const page = { filter: view.filter, before: null, limit: CHARTED_RUNS + 1 };
  const runs = useOperation("search_runs", page, { keepPrevious: true });
  return (
    <Loaded query={runs}>{(found) => (found.length === 0 ? <NoRuns /> : <Trends view={view} found={found} />)}</Loaded>
  );
}

function Trends({ view, found }: { view: View; found: MeasuredRun[] }): ReactNode {
  const runs = useMemo(() => found.slice(0, CHARTED_RUNS).reverse(), [found]);
  const hasBand = Boolean(view.filter.process);
  const notes = [
    found.length > CHARTED_RUNS && `The latest ${CHARTED_RUNS} runs.`,
    hasBand ? "The band is what was usual;" : "Choose a process to see its usual band;",
    "diamonds are far outside it.",
    runs.some(({ origin }) => origin === "sample") && "Includes made-up sample history.",
  ];
  // A new filter starts without the old zoom.
  const key = JSON.stringify([{ ...view.filter, from: null }, view.starts.length]);
  return (
    <Pane>
      <Outcomes view={view} />
      <Section title="Duration" description={notes.filter(Boolean).join(" ")}>
        <MeasureChart key={key} runs={runs} measure={DURATION} hasBand={hasBand} />
      </Section>
      {runs.some(({ written }) => written !== null) && (
        <Section title="Rows written" description="Inserted, updated and deleted by the same runs.">
          <MeasureChart key={key} runs={runs} measure={VOLUME} hasBand={hasBand} />
        </Section>
      )}
    </Pane>
  );
}

function Outcomes({ view }: { view: View }): ReactNode {
  const navigate = useNavigate();
  const query = useOperation("count_outcomes", view, { keepPrevious: true });
  const counts = query.data;
  const option = useCallback<ChartProps["option"]>(
    (_, statusColor) => ({
      legend: {},
      tooltip: { trigger: "axis" },
      xAxis: { type: "category", data: bucketLabels(view) },
      yAxis: { type: "value", minInterval: 1, splitNumber: 3 },
      series: STACK.flatMap((status) => {
        const own = new Map(
          counts?.filter((count) => count.status === status).map(({ bucket, runs }) => [bucket, runs]),
        );
        const data = view.starts.map((_, bucket) => own.get(bucket) ?? null);
        const look = { color: statusColor(status), barMinHeight: 3 };
        return own.size === 0
          ? []
          : { type: "bar" as const, id: status, name: STATUSES[status].label, stack: "runs", data, ...look };
      }),
    }),
    [counts, view],
  );
  const total = formatCount(counts?.reduce((sum, { runs }) => sum + runs, 0) ?? 0, "run");
  const title = isHourly(view) ? "Outcomes by hour" : "Outcomes by day";

  const open: ChartProps["onClick"] = ({ dataIndex, seriesId }) => {
    const start = view.starts[dataIndex];
    const day = start && !isHourly(view) ? { period: periodOf(start) } : {};
    void navigate({ to: ".", search: (old: object) => ({ ...old, ...day, tab: "runs", status: seriesId }) });
  };
  return (
    <Section title={title} description={counts && `${total}. Click a bar to list its runs.`}>
      <Loaded query={query}>
        {() => <Chart label={`${title}: ${total}`} height="clamp(130px, 17vh, 220px)" option={option} onClick={open} />}
      </Loaded>
    </Section>
  );
}

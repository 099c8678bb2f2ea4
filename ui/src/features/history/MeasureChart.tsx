import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useCallback, useMemo } from "react";
import type { Band, MeasuredRun, Unusual } from "@/api";
import { links } from "@/app/location";
import { Chart, type ChartProps, formatCount, formatDuration, formatNumber } from "@/components";
import { MARKS, runTitle } from "./words";

interface Measure {
  name: string;
  value: (run: MeasuredRun) => number | null;
  usual: (run: MeasuredRun) => Band | null;
  marks: Unusual[];
  format: (value: number) => string;
}

export const DURATION: Measure = {
  name: "Duration",
  value: ({ millis }) => millis,
  usual: ({ usual_millis }) => usual_millis,
  marks: ["slow", "fast"],
  format: formatDuration,
};

export const VOLUME: Measure = {
  name: "Rows written",
  value: ({ written }) => written,
  usual: ({ usual_written }) => usual_written,
  marks: ["many_rows", "few_rows"],
  format: formatNumber,
};

interface MeasureChartProps {
  /** Oldest first. */
  runs: MeasuredRun[];
  measure: Measure;
  hasBand: boolean;
}

const markOf = (run: MeasuredRun, { marks }: Measure): Unusual | undefined =>
  run.unusual.find((mark) => marks.includes(mark));

function describe(run: MeasuredRun | undefined, measure: Measure): string {
  if (!run) return "";
  const { name, format } = measure;
  const [usual, mark] = [measure.usual(run), markOf(run, measure)];
  return [
    run.process,
    runTitle(run),
    `${name}: ${format(measure.value(run) ?? 0)}${mark ? ` (${MARKS[mark].toLowerCase()})` : ""}`,
    ...(usual ? [`Usually ${format(usual.low)} to ${format(usual.high)}`] : []),
  ].join("\n");
}

/** A mark for each run, which opens it. */
export function MeasureChart({ runs, measure, hasBand }: MeasureChartProps): ReactNode {
  const navigate = useNavigate();
  const shown = useMemo(() => runs.filter((run) => measure.value(run) !== null), [runs, measure]);
  const option = useCallback<ChartProps["option"]>(
    (colors, statusColor) => {
      const line = (id: string, height: (band: Band) => number) => ({
        type: "line" as const,
        id,
        silent: true,
        symbol: "none",
        lineStyle: { width: 0 },
        data: shown.flatMap((run) => {
          const band = hasBand && measure.usual(run);
          return band ? [[Date.parse(run.started), height(band)]] : [];
        }),
      });
      const mark = (run: MeasuredRun) => {
        const isUnusual = markOf(run, measure) !== undefined;
        const isBad = run.status === "failed" || run.status === "interrupted";
        return {
          value: [Date.parse(run.started), measure.value(run)],
          symbol: isUnusual ? "diamond" : isBad ? "triangle" : "circle",
          symbolSize: isUnusual ? 14 : isBad ? 11 : 7,
          itemStyle: {
            color: statusColor(run.status),
            opacity: 1,
            borderColor: colors.text,
            borderWidth: isUnusual ? 1.5 : 0,
          },
        };
      };
      return {
        // Room for the dates and, under them, the slider.
        grid: { top: 10, bottom: 46 },
        xAxis: { type: "time", boundaryGap: ["1%", "1%"], axisLabel: { formatter: { day: "{MMM} {d}" } } },
        yAxis: { type: "value", minInterval: 1, axisLabel: { formatter: (value: number) => measure.format(value) } },
        tooltip: { formatter: (item) => ("name" in item ? describe(shown[item.dataIndex], measure) : "") },
        dataZoom: {
          type: "slider",
          height: 14,
          bottom: 6,
          showDetail: false,
          showDataShadow: false,
          brushSelect: false,
          borderColor: colors.border,
          fillerColor: colors["accent-soft"],
          handleStyle: { color: colors.surface, borderColor: colors["accent-mark"] },
        },
        series: [
          { ...line("low", ({ low }) => low), stack: "band", stackStrategy: "all" },
          {
            ...line("width", ({ low, high }) => high - low),
            stack: "band",
            stackStrategy: "all",
            areaStyle: { color: colors["accent-mark"], opacity: 0.14 },
          },
          {
            ...line("median", ({ median }) => median),
            lineStyle: { width: 1, type: "dashed", color: colors["accent-mark"] },
          },
          { type: "scatter", id: "runs", z: 5, data: shown.map(mark) },
        ],
      };
    },
    [shown, measure, hasBand],
  );
  const unusual = shown.filter((run) => markOf(run, measure)).length;
  return (
    <Chart
      label={`${measure.name} of ${formatCount(shown.length, "run")}, ${unusual} unusual. The Runs tab lists them.`}
      height="clamp(200px, 22vh, 340px)"
      option={option}
      onClick={({ dataIndex }) => shown[dataIndex] && void navigate(links.run(shown[dataIndex].run))}
    />
  );
}

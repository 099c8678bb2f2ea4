import { useComputedColorScheme } from "@mantine/core";
import type { ECElementEvent, EChartsOption } from "echarts";
import { BarChart, HeatmapChart, LineChart, ScatterChart } from "echarts/charts";
import {
  DataZoomComponent,
  GridComponent,
  LegendComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
  VisualMapComponent,
} from "echarts/components";
import { type EChartsType, init, use as register } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { type Colors, colors } from "@/theme/colors";
import { FONT } from "@/theme/theme";
import { STATUSES, type Status } from "./status";

register([
  BarChart,
  HeatmapChart,
  LineChart,
  ScatterChart,
  DataZoomComponent,
  GridComponent,
  LegendComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
  VisualMapComponent,
  CanvasRenderer,
]);

export type ChartOption = EChartsOption;

export interface ChartProps {
  /** What the chart shows, for those who cannot see it. */
  label: string;
  /** A canvas cannot read CSS variables, so the scheme's colours are handed in. */
  option: (colors: Colors, statusColor: (status: Status) => string) => ChartOption;
  height: number | string;
  onClick?: (mark: ECElementEvent) => void;
}

function chartTheme(scheme: Colors): object {
  const text = { color: scheme.muted, fontFamily: FONT, fontSize: 11 };
  const axis = (gridLines: boolean): object => ({
    axisLine: { show: !gridLines, lineStyle: { color: scheme["border-strong"] } },
    axisTick: { show: false },
    axisLabel: { ...text, hideOverlap: true },
    nameTextStyle: text,
    splitLine: { show: gridLines, lineStyle: { color: scheme.border } },
  });
  return {
    color: (["accent", "green", "yellow", "violet", "blue", "gray"] as const).map((tone) => scheme[`${tone}-mark`]),
    textStyle: text,
    grid: { left: 4, right: 12, top: 30, bottom: 4 },
    categoryAxis: axis(false),
    timeAxis: axis(false),
    valueAxis: { ...axis(true), splitNumber: 4 },
    logAxis: axis(true),
    legend: { top: 0, right: 0, left: "auto", bottom: "auto", itemWidth: 10, itemHeight: 10, textStyle: text },
    line: { symbol: "circle", symbolSize: 5, lineStyle: { width: 1.75 } },
    bar: { barMaxWidth: 22 },
    tooltip: {
      backgroundColor: scheme.surface,
      borderColor: scheme["border-strong"],
      textStyle: { ...text, color: scheme.text, fontSize: 12 },
    },
  };
}

export function Chart({ label, option, height, onClick }: ChartProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<EChartsType>(null);
  const scheme = colors[useComputedColorScheme("light", { getInitialValueInEffect: false })];
  const click = useEffectEvent((mark: ECElementEvent) => onClick?.(mark));

  useEffect(() => {
    if (!element.current) return;
    const created = init(element.current, chartTheme(scheme));
    created.on("click", (mark) => click(mark as ECElementEvent));
    const observer = new ResizeObserver(() => created.resize());
    observer.observe(element.current);
    chart.current = created;
    return () => {
      observer.disconnect();
      created.dispose();
    };
  }, [scheme]);

  useEffect(() => {
    const given = option(scheme, (status) => scheme[`${STATUSES[status].tone}-mark`]);
    // Drawn on the canvas, a tooltip can never treat a name or an error message as HTML.
    const tooltip = { ...given.tooltip, renderMode: "richText", confine: true };
    // Merging all but the series keeps the user's zoom through a live refresh.
    chart.current?.setOption({ animation: false, ...given, tooltip }, { replaceMerge: ["series"] });
  }, [option, scheme]);

  return (
    <div role="img" aria-label={label} style={{ position: "relative", height, minWidth: 0 }}>
      <div ref={element} style={{ position: "absolute", inset: 0 }} />
    </div>
  );
}

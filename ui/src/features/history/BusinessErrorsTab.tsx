import { Button, SimpleGrid, Text } from "@mantine/core";
import { IconClipboardCheck } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useCallback, useState } from "react";
import { type ErrorTrend, type NamedTally, type Tally, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  Chart,
  type ChartProps,
  type Column,
  DataTable,
  EmptyState,
  formatNumber,
  LinkButton,
  Loaded,
  Pane,
  Section,
  TextLink,
} from "@/components";
import { bucketLabels, isHourly, periodOf, type View } from "./view";

/** The chart has six colours; the last is for all the other errors. */
const OWN_SERIES = 5;

const TOTALS: Column<{ total: Tally }>[] = [
  { id: "times", header: "Times", width: 80, align: "right", cell: ({ total }) => formatNumber(total.occurrences) },
  { id: "rows", header: "Rows", width: 100, align: "right", cell: ({ total }) => formatNumber(total.failed_rows) },
  {
    id: "last",
    header: "Last run",
    width: 96,
    align: "right",
    cell: ({ total }) => <TextLink target={links.run(total.last_run)}>{total.last_run}</TextLink>,
  },
];
const nameOf = ({ error }: ErrorTrend): string => error?.toString() ?? "No number";
const ERRORS: Column<ErrorTrend>[] = [
  { id: "error", header: "Error", width: 110, cell: nameOf },
  { id: "message", header: "Message", cell: ({ message }) => message },
  ...TOTALS,
];

export function BusinessErrorsTab({ view }: { view: View }): ReactNode {
  const [only, setOnly] = useState<number | null>(null);
  const trend = useOperation("business_error_trend", { buckets: view, error: only }, { keepPrevious: true });
  const registry = (
    <LinkButton variant="default" target={links.businessErrors()}>
      Open the registry
    </LinkButton>
  );
  const showAll = only !== null && (
    <Button size="xs" variant="default" onClick={() => setOnly(null)}>
      Show all errors
    </Button>
  );
  return (
    <Loaded query={trend}>
      {({ errors, tables, companies }) =>
        errors.length === 0 ? (
          <EmptyState icon={IconClipboardCheck} title="No business errors in these runs" action={registry}>
            What check steps find, and the registered errors that procedures raise, are counted here.
          </EmptyState>
        ) : (
          <Pane>
            <Section title={only === null ? "Occurrences" : `Occurrences of ${only}`} actions={showAll}>
              <TrendChart view={view} errors={errors.filter(({ error }) => only === null || error === only)} />
            </Section>
            <Section title="By error" description="Choose one to narrow the chart, the tables and the companies." flush>
              <DataTable
                label="By error"
                columns={ERRORS}
                rows={errors}
                rowKey={nameOf}
                selectedKey={only?.toString()}
                onOpen={({ error }) => setOnly(error === only ? null : error)}
                maxHeight={230}
                empty={null}
              />
            </Section>
            <SimpleGrid cols={2} spacing={14}>
              <Tallies title="By table" header="Table" rows={tables} />
              <Tallies title="By company" header="Company" rows={companies} />
            </SimpleGrid>
          </Pane>
        )
      }
    </Loaded>
  );
}

function Tallies({ title, header, rows }: { title: string; header: string; rows: NamedTally[] }): ReactNode {
  const unnamed = (
    <Text span inherit c="dimmed">
      Not given
    </Text>
  );
  const columns: Column<NamedTally>[] = [{ id: "name", header, cell: ({ name }) => name ?? unnamed }, ...TOTALS];
  return (
    <Section title={title} flush>
      <DataTable
        label={title}
        columns={columns}
        rows={rows}
        rowKey={(_, index) => index}
        maxHeight={300}
        empty={null}
      />
    </Section>
  );
}

function TrendChart({ view, errors }: { view: View; errors: ErrorTrend[] }): ReactNode {
  const navigate = useNavigate();
  const option = useCallback<ChartProps["option"]>(() => {
    const series = errors.slice(0, OWN_SERIES).map((error) => ({ name: nameOf(error), data: error.counts }));
    const others = errors.slice(OWN_SERIES);
    const inOthers = (bucket: number): number => others.reduce((sum, { counts }) => sum + (counts[bucket] ?? 0), 0);
    if (others.length > 0) series.push({ name: "Others", data: view.starts.map((_, bucket) => inOthers(bucket)) });
    return {
      legend: {},
      tooltip: { trigger: "axis" },
      xAxis: { type: "category", data: bucketLabels(view) },
      yAxis: { type: "value", minInterval: 1 },
      series: series.map((own) => ({ type: "bar" as const, stack: "errors", ...own })),
    };
  }, [errors, view]);
  const zoom: ChartProps["onClick"] = ({ dataIndex }) => {
    const start = view.starts[dataIndex];
    if (start && !isHourly(view))
      void navigate({ to: ".", search: (old: object) => ({ ...old, period: periodOf(start) }) });
  };
  return <Chart label="Business errors over time" height="clamp(140px, 20vh, 280px)" option={option} onClick={zoom} />;
}

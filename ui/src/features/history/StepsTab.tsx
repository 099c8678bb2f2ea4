import { Text } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { type HistoryFilter, type StepFigures, useOperation } from "@/api";
import { links } from "@/app/location";
import { type Column, DataTable, formatCount, formatDuration, formatNumber, Loaded, Pane, Section } from "@/components";
import { NoRuns } from "./NoRuns";

const percent = new Intl.NumberFormat(undefined, { style: "percent", maximumFractionDigits: 1 });

function figure(header: string, cell: (step: StepFigures) => string): Column<StepFigures> {
  return { id: header, header, width: 120, align: "right", cell };
}

const NAMES: Column<StepFigures>[] = [
  { id: "step", header: "Step", cell: ({ step }) => step },
  { id: "process", header: "Process", cell: ({ process }) => process },
];
const ATTEMPTS = figure("Attempts", ({ attempts }) => formatNumber(attempts));

const LISTS = [
  {
    list: "failing",
    title: "Most often failing",
    about: "A row opens the step's last failure.",
    none: "No step failed.",
    columns: [
      ATTEMPTS,
      figure("Failures", ({ failures }) => formatNumber(failures)),
      figure("Share", ({ failures, attempts }) => percent.format(failures / attempts)),
    ],
  },
  {
    list: "slowing",
    title: "Getting slower",
    about: "The mean of the later half of the runs, against the earlier half.",
    none: "No step is notably slower than before.",
    columns: [
      figure("Earlier", (step) => formatDuration(step.earlier_millis)),
      figure("Later", (step) => formatDuration(step.later_millis)),
      figure("Added", (step) => `+${formatDuration((step.later_millis ?? 0) - (step.earlier_millis ?? 0))}`),
    ],
  },
  {
    list: "slowest",
    title: "Slowest",
    about: "By the mean of their successful attempts.",
    none: "No step succeeded.",
    columns: [
      ATTEMPTS,
      figure("Longest", (step) => formatDuration(step.longest_millis)),
      figure("Mean", (step) => formatDuration(step.mean_millis)),
    ],
  },
] as const;

export function StepsTab({ filter }: { filter: HistoryFilter }): ReactNode {
  const navigate = useNavigate();
  // It reads the steps of thousands of runs, which is too much for each change of the catalog.
  const ranking = useOperation("rank_steps", filter, { keepPrevious: true, live: false, every: 15_000 });
  return (
    <Loaded query={ranking}>
      {(found) =>
        found.runs === 0 ? (
          <NoRuns />
        ) : (
          <Pane>
            <Text size="sm" c="dimmed">
              From {found.has_more && "the latest "}
              {formatCount(found.runs, "run")}, with up to 20 steps in each list.
            </Text>
            {LISTS.map(({ list, title, about, none, columns }) => (
              <Section key={list} title={title} description={about} flush>
                <DataTable
                  label={title}
                  columns={[...NAMES, ...columns]}
                  rows={found[list]}
                  rowKey={(_, index) => index}
                  rowHeight={32}
                  maxHeight={272}
                  onOpen={({ step, last_run, last_failed_run }) =>
                    void navigate({
                      ...links.run((list === "failing" && last_failed_run) || last_run),
                      search: { step },
                    })
                  }
                  empty={
                    <Text size="sm" c="dimmed" p="md">
                      {none}
                    </Text>
                  }
                />
              </Section>
            ))}
          </Pane>
        )
      }
    </Loaded>
  );
}

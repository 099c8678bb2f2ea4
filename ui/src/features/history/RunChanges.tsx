import { Group, Stack, Table, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { type RunChanges as Changes, type StepResult, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  type Column,
  DataTable,
  DiffView,
  Facts,
  formatCount,
  formatDuration,
  formatNumber,
  Loaded,
  Section,
  StatusBadge,
  StatusIcon,
  TextLink,
  Time,
} from "@/components";

export default function RunChanges({ run }: { run: number }): ReactNode {
  const status = useOperation("get_run", run).data?.status;
  const isOver = status !== undefined && status !== "running";
  // A run that has ended no longer changes.
  const query = useOperation("run_changes", isOver ? run : undefined, { live: false });
  const good = query.data?.good;
  const wentWell = status === "success" || status === "no_work";
  if (!isOver || (wentWell && !query.error && !(query.data && differs(query.data)))) return null;
  const against = good && (
    <>
      Against{" "}
      <TextLink underline="always" target={links.run(good.run)}>
        run {good.run}
      </TextLink>{" "}
      of <Time value={good.started} />
    </>
  );
  return (
    <Section title="What changed since the last good run" description={against}>
      <Loaded query={query}>
        {(changes) =>
          changes ? <Comparison changes={changes} /> : <Text c="dimmed">No earlier run of this process succeeded.</Text>
        }
      </Loaded>
    </Section>
  );
}

function differs({ definition, procedures, parameters, steps }: Changes): boolean {
  return (
    definition !== "" ||
    parameters.length > 0 ||
    procedures.some(({ diff }) => diff) ||
    steps.some((step) => step.rows_differ)
  );
}

function result(step: StepResult | null): ReactNode {
  if (!step)
    return (
      <Text span inherit c="dimmed">
        Did not run
      </Text>
    );
  const counts = Object.entries(step.rows).flatMap(([verb, count]) => (count ? `${formatNumber(count)} ${verb}` : []));
  const isCounted = Object.values(step.rows).some((count) => count !== null);
  return (
    <Group gap={6} wrap="nowrap">
      <StatusIcon status={step.status} />
      {[formatDuration(step.millis), counts.join(", ") || (isCounted && "0 rows")].filter(Boolean).join(" · ")}
    </Group>
  );
}

const STEP_COLUMNS: Column<Changes["steps"][number]>[] = [
  { id: "step", header: "Step", width: 200, cell: ({ name }) => name },
  { id: "before", header: "Last good run", cell: ({ before }) => result(before) },
  { id: "after", header: "This run", cell: ({ after }) => result(after) },
  {
    id: "note",
    header: "Note",
    width: 130,
    cell: (step) => step.rows_differ && <StatusBadge status="warning" label="Rows differ" />,
  },
];

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Stack gap={6}>
      <Title order={3} fz="sm">
        {title}
      </Title>
      {children}
    </Stack>
  );
}

function Comparison({ changes }: { changes: Changes }): ReactNode {
  const { definition, procedures, parameters, steps, good_version, version } = changes;
  const verdict = (count: number, what: string, otherwise = "Same"): ReactNode =>
    count > 0 ? <StatusBadge status="warning" label={`${formatCount(count, what)} changed`} /> : otherwise;
  const edited = procedures.filter(({ diff }) => diff);
  const unknown = procedures.filter(({ diff }) => diff === null).map(({ procedure }) => procedure);
  const otherSources = unknown.length > 0 ? `Not recorded for ${unknown.join(", ")}` : undefined;
  const value = (text: string | null): string => (text === null ? "(not given)" : text || "(empty)");
  return (
    <Stack gap="md">
      <Facts
        items={{
          Definition: definition ? (
            <StatusBadge status="warning" label={`Version ${good_version} to ${version}`} />
          ) : (
            "Same"
          ),
          "Procedure source": procedures.length > 0 ? verdict(edited.length, "procedure", otherSources) : undefined,
          Parameters: verdict(parameters.length, "value"),
          "Row counts": verdict(steps.filter((step) => step.rows_differ).length, "step", "Alike"),
        }}
      />
      {definition && (
        <Part title="Definition">
          <DiffView label="Changes to the definition" text={definition} />
        </Part>
      )}
      {edited.map(({ step, procedure, diff }) => (
        <Part key={step} title={`Source of ${procedure}, called by ${step}`}>
          <DiffView label={`Changes to ${procedure}`} text={diff ?? ""} />
        </Part>
      ))}
      {parameters.length > 0 && (
        <Table
          aria-label="Changed parameters"
          data={{
            head: ["Parameter", "Of", "Last good run", "This run"],
            body: parameters.map(({ name, step, before, after }) => [
              name,
              step ?? "The process",
              value(before),
              value(after),
            ]),
          }}
        />
      )}
      <DataTable
        label="Both runs compared"
        columns={STEP_COLUMNS}
        rows={steps}
        rowKey={({ name }) => name}
        rowHeight={32}
        maxHeight={304}
        empty={null}
      />
    </Stack>
  );
}

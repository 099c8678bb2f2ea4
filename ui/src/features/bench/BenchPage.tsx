import { SegmentedControl, Select } from "@mantine/core";
import { IconFlask } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { type Stored, useOperation } from "@/api";
import { links, useSearchParam } from "@/app/location";
import { EmptyState, LinkButton, Loaded, Page } from "@/components";
import { nameKey, processIn, processNamed } from "../processes/definition";
import { CaseList } from "./CaseList";
import { casesIn, type SavedCase } from "./cases";
import { Workbench } from "./Workbench";

export default function BenchPage(): ReactNode {
  const [view] = useSearchParam("view");
  const navigate = useNavigate();
  const stored = useOperation("list_definitions", "test");
  const cases = casesIn(stored.data ?? []);
  const views = (
    <SegmentedControl
      aria-label="View"
      value={view === "cases" ? "cases" : "try"}
      data={[
        { value: "try", label: "Try a step" },
        { value: "cases", label: `Test cases (${cases.length})` },
      ]}
      onChange={(next) =>
        navigate({ to: ".", search: (old: object) => ({ ...old, view: next === "cases" ? next : undefined }) })
      }
    />
  );
  return (
    <Page title="Test bench" meta={views}>
      <Loaded query={stored}>
        {() => (view === "cases" ? <CaseList cases={cases} /> : <ChosenProcess cases={cases} />)}
      </Loaded>
    </Page>
  );
}

function ChosenProcess({ cases }: { cases: SavedCase[] }): ReactNode {
  const [chosen] = useSearchParam("process");
  const processes = useOperation("list_processes", null);
  const names = processes.data?.filter(({ steps }) => steps > 0).map(({ name }) => name) ?? [];
  const name = chosen ?? names[0];
  const stored = useOperation("get_definition", name === undefined ? undefined : processNamed(name));
  if (name !== undefined) {
    return <Loaded query={stored}>{(found) => <ChosenStep stored={found} names={names} cases={cases} />}</Loaded>;
  }
  return <Loaded query={processes}>{() => <NoSteps />}</Loaded>;
}

function NoSteps(): ReactNode {
  return (
    <EmptyState
      icon={IconFlask}
      title="No step to try yet"
      action={<LinkButton target={links.processes()}>Go to processes</LinkButton>}
    >
      Add a step to a process, then try it here against real data. Nothing is kept.
    </EmptyState>
  );
}

function ChosenStep({ stored, names, cases }: { stored: Stored; names: string[]; cases: SavedCase[] }): ReactNode {
  const [stepName] = useSearchParam("step");
  const [caseName] = useSearchParam("case");
  const navigate = useNavigate();
  const process = processIn(stored);
  const step = process.step.find(({ name }) => nameKey(name) === nameKey(stepName ?? "")) ?? process.step[0];
  if (!step) return <NoSteps />;

  const opened = cases.find(({ value }) => value.name === caseName);
  const pickers = (
    <>
      <Select
        aria-label="Process"
        searchable
        limit={100}
        w={180}
        data={names}
        value={process.name}
        onChange={(name) => name && navigate(links.bench(name))}
      />
      <Select
        aria-label="Step"
        searchable
        limit={100}
        w={180}
        data={process.step.map(({ name }) => name)}
        value={step.name}
        onChange={(name) => name && navigate(links.bench(process.name, name))}
      />
    </>
  );
  return (
    <Workbench key={`${process.name}\n${step.name}`} stored={stored} step={step} opened={opened} pickers={pickers} />
  );
}

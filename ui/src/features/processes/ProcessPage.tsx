import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { type Step, type Stored, useOperation } from "@/api";
import { links, usePathParam, useSearchParam } from "@/app/location";
import { extensions } from "@/app/registry";
import { Loaded, Page, PageTabs, StatusBadge, TextLink, Time } from "@/components";
import { Barriers } from "./Barriers";
import { nameKey, processIn, processNamed } from "./definition";
import { ProcessActions } from "./ProcessActions";
import { RunsTab } from "./RunsTab";
import { SaveProblems } from "./SaveProblems";
import { SettingsTab } from "./SettingsTab";
import { StepsTab } from "./steps/StepsTab";
import { stepOfPath, useProcessDraft } from "./useProcessDraft";
import { ValuesTab } from "./ValuesTab";

export default function ProcessPage(): ReactNode {
  const stored = useOperation("get_definition", processNamed(usePathParam("name")));
  return <Loaded query={stored}>{(found) => <ProcessEditor stored={found} />}</Loaded>;
}

const positionOf = (name: string | undefined, steps: Step[]): number =>
  steps.findIndex((step) => nameKey(step.name) === nameKey(name ?? ""));

function ProcessEditor({ stored }: { stored: Stored }): ReactNode {
  const process = processIn(stored);
  const { name } = process;
  const navigate = useNavigate();
  const summary = useOperation("list_processes", name).data?.[0];
  const [tab, setTab] = useSearchParam("tab");
  const [linkedStep, setLinkedStep] = useSearchParam("step");
  const [selected, setSelected] = useState(() => positionOf(linkedStep, process.step));

  function select(position: number): void {
    setSelected(position);
    // So that the same link can be followed again.
    if (linkedStep) setLinkedStep(null);
  }

  function show(path: string): void {
    const position = stepOfPath(path);
    if (position !== undefined) select(position);
    setTab(path.startsWith("step") ? "steps" : "settings");
  }
  const draft = useProcessDraft(stored, {
    onProblem: show,
    onSaved: (saved) => saved !== name && void navigate({ ...links.process(saved, tab), replace: true }),
  });

  const follow = useEffectEvent((step: string) => setSelected(positionOf(step, draft.value.step)));
  useEffect(() => {
    if (linkedStep) follow(linkedStep);
  }, [linkedStep]);

  const last = summary?.recent[0];
  const meta = (
    <>
      {last && (
        <TextLink target={links.run(last.run)} c="dimmed" display="flex" style={{ gap: 8, alignItems: "center" }}>
          <StatusBadge status={last.status} />
          <Time relative value={last.started} />
        </TextLink>
      )}
      {summary && <Barriers process={summary} />}
    </>
  );
  const steps = <StepsTab process={name} draft={draft} selected={selected} onSelect={select} />;
  return (
    <Page
      title={name}
      parent={{ label: "Processes", target: links.processes() }}
      meta={meta}
      actions={<ProcessActions process={process} locked={summary?.locked ?? false} draft={draft} />}
    >
      <SaveProblems draft={draft} onShow={show} />
      <PageTabs
        value={tab}
        onChange={setTab}
        tabs={[
          { id: "steps", label: "Steps", count: draft.value.step.length, content: steps },
          {
            id: "settings",
            label: "Settings",
            content: <SettingsTab process={name} id={summary?.id} draft={draft} />,
          },
          { id: "values", label: "Saved values", content: <ValuesTab process={process} /> },
          { id: "runs", label: "Runs", content: <RunsTab process={name} /> },
          ...extensions("processTabs").map(({ id, label, component: Tab }) => ({
            id,
            label,
            content: <Tab process={name} />,
          })),
        ]}
      />
    </Page>
  );
}

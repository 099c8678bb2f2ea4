import { Button, Group, SegmentedControl, Text } from "@mantine/core";
import { IconPlayerPlay, IconPlus, IconSearch, IconSitemap } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type ProcessSummary, useOperation } from "@/api";
import { links, useSearchParam } from "@/app/location";
import {
  type Column,
  DataTable,
  Duration,
  EmptyState,
  formatCount,
  formatNumber,
  formatTime,
  IconButton,
  Loaded,
  Only,
  Page,
  RunStrip,
  SearchInput,
  StatusBadge,
  TextLink,
  Time,
  Toolbar,
  useCan,
  useNow,
} from "@/components";
import { Barriers } from "./Barriers";
import { matching } from "./matching";
import { NewProcess } from "./NewProcess";
import { useRunStarter } from "./start/useRunStarter";

const OVERDUE_MS = 60_000;

const lastStatus = ({ recent }: ProcessSummary): string => recent[0]?.status ?? "";

const FILTERS: Record<string, (process: ProcessSummary) => boolean> = {
  All: () => true,
  Running: (process) => lastStatus(process) === "running",
  "Need attention": (process) => ["failed", "interrupted", "warning"].includes(lastStatus(process)),
  Locked: (process) => process.locked,
};

export default function ProcessList(): ReactNode {
  const processes = useOperation("list_processes", null);
  const [creating, setCreating] = useSearchParam("new");
  const create = (
    <Only needs="architect">
      <Button leftSection={<IconPlus size={14} />} onClick={() => setCreating("1")}>
        New process
      </Button>
    </Only>
  );
  const count = processes.data?.length ?? 0;
  return (
    <Page
      title="Processes"
      meta={count > 0 && formatCount(count, "process", "processes")}
      actions={count > 0 && create}
    >
      <Loaded query={processes}>
        {(all) =>
          all.length > 0 ? (
            <ProcessTable all={all} />
          ) : (
            <EmptyState icon={IconSitemap} title="No processes yet" action={create}>
              A process is a set of steps, such as SQL, procedures, checks and file loads, that run in order. Every run
              is logged, and a failure can send mail.
            </EmptyState>
          )
        }
      </Loaded>
      {creating && <NewProcess onClose={() => setCreating(null)} />}
    </Page>
  );
}

function ProcessTable({ all }: { all: ProcessSummary[] }): ReactNode {
  const navigate = useNavigate();
  const canRun = useCan("operator");
  const starter = useRunStarter();
  const [text, setText] = useState("");
  const [filter, setFilter] = useState("All");
  const dueTimes = new Map(useOperation("next_due_times", null).data?.map(({ process, next }) => [process, next]));

  const columns: Column<ProcessSummary>[] = [
    { id: "name", header: "Process", cell: (process) => <NameCell process={process} /> },
    { id: "steps", header: "Steps", width: 64, align: "right", cell: ({ steps }) => formatNumber(steps) },
    {
      id: "result",
      header: "Last result",
      width: 124,
      cell: ({ recent: [last] }) =>
        last ? (
          <TextLink target={links.run(last.run)} c="inherit">
            <StatusBadge plain status={last.status} />
          </TextLink>
        ) : (
          <Text c="dimmed">Never run</Text>
        ),
    },
    {
      id: "started",
      header: "Started",
      width: 110,
      cell: ({ recent }) => <Time relative value={recent[0]?.started} />,
    },
    {
      id: "took",
      header: "Took",
      width: 100,
      align: "right",
      cell: ({ recent: [last] }) => <Duration start={last?.started} end={last?.ended} />,
    },
    {
      id: "recent",
      header: "Recent runs",
      width: 112,
      cell: ({ recent }) => <RunStrip runs={recent} onOpen={(run) => navigate(links.run(run))} />,
    },
    { id: "next", header: "Next due", width: 116, cell: ({ name }) => <NextDue at={dueTimes.get(name)} /> },
    {
      id: "run",
      header: "Run",
      width: 62,
      cell: ({ name }) => (
        <IconButton display="flex" icon={IconPlayerPlay} label={`Run ${name}`} onClick={() => starter.run(name)} />
      ),
    },
  ];
  return (
    <>
      <Toolbar>
        <SearchInput label="Search processes" onSearch={setText} />
        <SegmentedControl aria-label="Show" size="xs" data={Object.keys(FILTERS)} value={filter} onChange={setFilter} />
      </Toolbar>
      <DataTable
        label="Processes"
        columns={columns.filter(({ id }) => canRun || id !== "run")}
        rows={matching(all, text).filter((process) => FILTERS[filter]?.(process))}
        rowKey={({ id }) => id}
        rowHeight={48}
        onOpen={({ name }) => navigate(links.process(name))}
        empty={
          <EmptyState icon={IconSearch} title="No process matches">
            Try fewer words, or show all.
          </EmptyState>
        }
      />
      {starter.dialog}
    </>
  );
}

/** A due time stays in the past while no scheduler is running. */
function NextDue({ at }: { at: string | undefined }): ReactNode {
  const now = useNow(at ? OVERDUE_MS : null);
  if (!at || Date.parse(at) > now - OVERDUE_MS) return <Time relative value={at} />;
  return (
    <Text c="yellow" title={`Due ${formatTime(at)}`}>
      Overdue
    </Text>
  );
}

function NameCell({ process }: { process: ProcessSummary }): ReactNode {
  return (
    <>
      <Group gap="xs" wrap="nowrap">
        <Text fw={500} truncate title={process.name}>
          {process.name}
        </Text>
        <Barriers process={process} />
      </Group>
      <Text size="xs" c="dimmed" truncate title={process.description}>
        {process.description}
      </Text>
    </>
  );
}

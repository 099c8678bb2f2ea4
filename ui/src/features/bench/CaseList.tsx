import { Button, Group, Text } from "@mantine/core";
import { IconFlask, IconPlayerPlay, IconPlayerStop, IconTrash } from "@tabler/icons-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type CaseResult, call, useAction } from "@/api";
import { links } from "@/app/location";
import {
  type Column,
  confirm,
  DataTable,
  EmptyState,
  formatDuration,
  IconButton,
  LinkButton,
  Notice,
  notifyError,
  Pane,
  SearchInput,
  Section,
  Split,
  StatusBadge,
  TextLink,
  Toolbar,
  useShortcut,
} from "@/components";
import { caseLink, type SavedCase } from "./cases";
import { Mismatches } from "./result/Mismatches";
import { newTestId } from "./useTrial";

interface CaseRunner {
  results: Map<string, CaseResult>;
  running: string | null;
  run: (names: string[]) => Promise<void>;
  stop: () => void;
}

/** Runs cases one after another, since they would wait for each other's locks. */
function useCaseRunner(): CaseRunner {
  const [results, setResults] = useState(new Map<string, CaseResult>());
  const [running, setRunning] = useState<string | null>(null);
  const going = useRef<string>(null);
  const [stop] = useState(() => (): void => {
    if (going.current) call("cancel_test", going.current).catch(notifyError);
    going.current = null;
  });
  useEffect(() => stop, [stop]);

  async function run(names: string[]): Promise<void> {
    if (running !== null) return;
    const id = newTestId();
    going.current = id;
    setResults((old) => new Map([...old].filter(([name]) => !names.includes(name))));
    try {
      for (const name of names) {
        setRunning(name);
        const result = await call("run_test_case", { id, name });
        if (going.current !== id) break;
        setResults((old) => new Map(old).set(name, result));
      }
    } catch (error) {
      notifyError(error);
    }
    going.current = null;
    setRunning(null);
  }
  return { results, running, run, stop };
}

export function CaseList({ cases }: { cases: SavedCase[] }): ReactNode {
  const [search, setSearch] = useState("");
  const { results, running, run, stop } = useCaseRunner();
  const remove = useAction("delete_definition");
  const rows = cases
    .map(({ value }) => value)
    .filter((one) => `${one.name} ${one.process} ${one.step}`.toLowerCase().includes(search.toLowerCase()));
  const runAll = (): Promise<void> => run(rows.map(({ name }) => name));
  useShortcut("mod+Enter", runAll);
  if (cases.length === 0) {
    return (
      <EmptyState
        icon={IconFlask}
        title="No test cases yet"
        action={<LinkButton target={links.bench()}>Try a step</LinkButton>}
      >
        Try a step, then save it as a test case. Your CI can run the cases with dpf test --all.
      </EmptyState>
    );
  }

  async function askToDelete(name: string): Promise<void> {
    if (await confirm({ title: "Delete this test case?", message: name, action: "Delete", danger: true })) {
      remove.mutate({ kind: "test", name });
    }
  }
  const verdict = (name: string): ReactNode => {
    const passed = results.get(name)?.passed;
    if (running === name) return <StatusBadge plain status="running" />;
    if (passed === undefined) return <StatusBadge plain status="pending" label="Not run" />;
    return <StatusBadge plain status={passed ? "success" : "failed"} label={passed ? "Passed" : "Failed"} />;
  };
  const columns: Column<(typeof rows)[number]>[] = [
    { id: "result", header: "Result", width: 110, cell: ({ name }) => verdict(name) },
    { id: "name", header: "Test case", cell: (one) => <TextLink target={caseLink(one)}>{one.name}</TextLink> },
    { id: "process", header: "Process", width: 170, cell: ({ process }) => process },
    { id: "step", header: "Step", width: 150, cell: ({ step }) => step },
    {
      id: "took",
      header: "Took",
      width: 90,
      align: "right",
      cell: ({ name }) => formatDuration(results.get(name)?.milliseconds),
    },
    {
      id: "actions",
      header: "Actions",
      width: 90,
      cell: ({ name }) => (
        <Group gap={2} wrap="nowrap">
          <IconButton
            icon={IconPlayerPlay}
            label={`Run ${name}`}
            disabled={running !== null}
            onClick={() => run([name])}
          />
          <IconButton icon={IconTrash} label={`Delete ${name}`} onClick={() => askToDelete(name)} />
        </Group>
      ),
    },
  ];
  const ran = rows.flatMap(({ name }) => results.get(name) ?? []);
  const failures = ran.filter(({ passed }) => !passed);
  const table = (
    <DataTable
      label="Test cases"
      columns={columns}
      rows={rows}
      rowKey={({ name }) => name}
      empty={<EmptyState title="No test case matches">Try other words.</EmptyState>}
    />
  );
  const details = (
    <Pane>
      {failures.map(({ name, mismatches, error }) => (
        <Section key={name} title={name}>
          {error && <Notice tone="red">{error}</Notice>}
          <Mismatches mismatches={mismatches} />
        </Section>
      ))}
    </Pane>
  );
  const action =
    running === null ? (
      <Button title="Ctrl+Enter" leftSection={<IconPlayerPlay size={14} />} onClick={runAll}>
        Run all
      </Button>
    ) : (
      <Button color="red" leftSection={<IconPlayerStop size={14} />} onClick={stop}>
        Cancel
      </Button>
    );
  return (
    <>
      <Toolbar actions={action}>
        <SearchInput label="Search test cases" onSearch={setSearch} />
        <Text c="dimmed" role="status">
          {ran.length > 0 && `${ran.length - failures.length} passed, ${failures.length} failed`}
        </Text>
      </Toolbar>
      {failures.length > 0 ? <Split stacked size="42%" first={table} second={details} /> : table}
    </>
  );
}

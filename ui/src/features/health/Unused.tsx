import { Button, Checkbox, Stack } from "@mantine/core";
import { IconCircleCheck, IconFileCode, IconTrash } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type Finding, useAction } from "@/api";
import {
  CodeBlock,
  type Column,
  confirm,
  DataTable,
  EmptyState,
  formatCount,
  formatNumber,
  Only,
  SearchInput,
  Toolbar,
  useEnvironment,
} from "@/components";
import { columnsWith, KIND_LABELS, matching, ROW_HEIGHT } from "./findings";
import { ScriptDialog } from "./ScriptDialog";

const COLUMNS = columnsWith("Why it is unused", ({ message }) =>
  message.replace(/^Unused: (.)/, (_, first: string) => first.toUpperCase()),
);

const nameOf = ({ object_kind, object }: Finding): string => `${KIND_LABELS[object_kind]} ${object}`;

export function Unused({ findings, onChanged }: { findings: Finding[]; onChanged: () => unknown }): ReactNode {
  const environment = useEnvironment();
  const [search, setSearch] = useState("");
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [showsScript, showScript] = useState(false);
  const cleanUp = useAction("clean_up", {
    success: (count) => `Removed ${formatCount(count, "definition")}`,
    onSuccess: () => setTicked(new Set()),
  });
  if (findings.length === 0) {
    return (
      <EmptyState icon={IconCircleCheck} tone="green" title="Nothing is unused">
        Recipients, groups, connections, reports, business errors and processes that nothing needs are listed here.
      </EmptyState>
    );
  }

  const rows = matching(findings, search);
  const isTicked = (finding: Finding): boolean => ticked.has(nameOf(finding));
  const chosen = findings.filter(isTicked);

  function tick(some: Finding[], on: boolean): void {
    const next = new Set(ticked);
    for (const name of some.map(nameOf)) {
      if (on) next.add(name);
      else next.delete(name);
    }
    setTicked(next);
  }

  async function remove(): Promise<void> {
    const title = `Remove ${formatCount(chosen.length, "definition")}${environment === "production" ? " from production" : ""}?`;
    const message = (
      <Stack gap="sm">
        <CodeBlock label="To be removed" text={chosen.map(nameOf).join("\n")} maxHeight={200} />
        Past runs and sent mail stay. If any of these is in use by now, nothing is removed.
      </Stack>
    );
    if (!(await confirm({ title, message, action: "Remove", danger: true }))) return;
    const names = chosen.map(({ object_kind, object }) => ({ kind: object_kind, name: object }));
    cleanUp.mutate(names, { onSettled: onChanged });
  }

  const isAll = rows.every(isTicked);
  const ticks: Column<Finding> = {
    id: "tick",
    width: 48,
    header: (
      <Checkbox
        size="xs"
        aria-label="Select all"
        checked={isAll}
        indeterminate={!isAll && rows.some(isTicked)}
        onChange={() => tick(rows, !isAll)}
      />
    ),
    cell: (finding) => (
      <Checkbox
        size="xs"
        aria-label={`Select ${nameOf(finding)}`}
        checked={isTicked(finding)}
        onChange={({ currentTarget }) => tick([finding], currentTarget.checked)}
      />
    ),
  };
  const actions = (
    <>
      <Button variant="default" leftSection={<IconFileCode size={14} />} onClick={() => showScript(true)}>
        Get a script
      </Button>
      <Only needs="architect">
        <Button
          leftSection={<IconTrash size={14} />}
          disabled={chosen.length === 0}
          loading={cleanUp.isPending}
          onClick={remove}
        >
          {chosen.length === 0 ? "Remove" : `Remove ${formatNumber(chosen.length)}`}
        </Button>
      </Only>
    </>
  );
  return (
    <>
      <Toolbar actions={actions}>
        <SearchInput label="Search unused" onSearch={setSearch} />
      </Toolbar>
      <DataTable
        label="Unused"
        columns={[ticks, ...COLUMNS]}
        rows={rows}
        rowKey={nameOf}
        rowHeight={ROW_HEIGHT}
        onOpen={(finding) => tick([finding], !isTicked(finding))}
        empty={<EmptyState title="Nothing matches">Try other words.</EmptyState>}
      />
      {showsScript && <ScriptDialog onClose={() => showScript(false)} />}
    </>
  );
}

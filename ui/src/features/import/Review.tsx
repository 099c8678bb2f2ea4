import { Button, Checkbox, SegmentedControl, Text } from "@mantine/core";
import { IconDownload, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type ImportItem, type ImportPlan, type ImportRequest, pickPath, useAction } from "@/api";
import { useSearchParam } from "@/app/location";
import {
  type Column,
  confirm,
  DataTable,
  EmptyState,
  formatCount,
  Notice,
  notifyError,
  SearchInput,
  Split,
  StatusBadge,
  Toolbar,
  useConfirmInProduction,
} from "@/components";
import { ItemDetail } from "./ItemDetail";
import { FIDELITIES, PRESENCES, WORST_FIRST } from "./words";

interface ReviewProps {
  request: ImportRequest;
  report: ImportPlan;
  readAgain: ReactNode;
  onImported: () => unknown;
}

const COLUMNS: Column<ImportItem>[] = [
  { id: "name", header: "Name", cell: ({ process }) => <span title={process}>{process}</span> },
  {
    id: "result",
    header: "Result",
    width: 120,
    cell: ({ fidelity }) => (
      <StatusBadge plain status={FIDELITIES[fidelity].status} label={FIDELITIES[fidelity].label} />
    ),
  },
  { id: "steps", header: "Steps", width: 60, align: "right", cell: ({ steps }) => steps },
  {
    id: "presence",
    header: "In catalog",
    width: 96,
    cell: ({ presence }) => <Text c="dimmed">{PRESENCES[presence] || "–"}</Text>,
  },
];

export function Review({ request, report, readAgain, onImported }: ReviewProps): ReactNode {
  const [opened, setOpened] = useSearchParam("job");
  const [filter, setFilter] = useState("all");
  const [text, setText] = useState("");
  const [ticks, setTicks] = useState(new Map<string, boolean>());
  const confirmInProduction = useConfirmInProduction();
  const noun = request.source.kind === "agent" ? "job" : "file";

  const mentions = ({ process, notes }: ImportItem): boolean =>
    [process, ...notes.map(({ message }) => message)].some((own) => own.toLowerCase().includes(text.toLowerCase()));
  const shown = report.items.filter((item) => (filter === "all" || item.fidelity === filter) && mentions(item));
  const detail = shown.find(({ process }) => process === opened) ?? shown[0];
  // What the catalog has already is overwritten only on request.
  const isTicked = ({ process, presence }: ImportItem): boolean => ticks.get(process) ?? presence === "new";
  const tick = (items: ImportItem[], on: boolean): void =>
    setTicks(new Map([...ticks, ...items.map(({ process }) => [process, on] as const)]));
  const chosen = report.items.filter(isTicked);
  const count = formatCount(chosen.length, noun);

  const finish = useAction("finish_import", {
    success: () => `Imported ${count}`,
    onSuccess: async () => {
      await onImported();
      setTicks(new Map());
    },
  });
  const save = useAction("finish_import", { success: `Saved ${count}` });
  const input = { request, stamp: report.stamp, processes: chosen.map(({ process }) => process) };

  async function importChosen(): Promise<void> {
    const replaced = formatCount(
      chosen.filter(({ presence }) => presence === "different").length,
      "process",
      "processes",
    );
    const agreed = chosen.some(({ presence }) => presence === "different")
      ? confirm({
          title: `Overwrite ${replaced}?`,
          message:
            "Edits made in the catalog are replaced, and the imported schedules are paused again. History stays.",
          action: "Overwrite",
          danger: true,
        })
      : confirmInProduction({ title: `Import ${count}?`, message: "Schedules arrive paused.", action: "Import" });
    if (await agreed) finish.mutate({ ...input, file: null });
  }

  async function saveChosen(): Promise<void> {
    const file = await pickPath({
      mode: "save",
      title: "Save as TOML",
      extensions: ["toml"],
      fileName: "imported.toml",
    });
    if (file !== null) save.mutate({ ...input, file });
  }

  const ticked: Column<ImportItem> = {
    id: "chosen",
    width: 40,
    header: (
      <Checkbox
        aria-label="Choose all that are shown"
        checked={shown.every(isTicked)}
        indeterminate={shown.some(isTicked) && !shown.every(isTicked)}
        onChange={(event) => tick(shown, event.currentTarget.checked)}
      />
    ),
    cell: (item) => (
      <Checkbox
        aria-label={`Choose ${item.process}`}
        checked={isTicked(item)}
        onChange={(event) => tick([item], event.currentTarget.checked)}
      />
    ),
  };
  const filters = WORST_FIRST.map((value) => ({
    value,
    label: `${FIDELITIES[value].label} ${report.items.filter(({ fidelity }) => fidelity === value).length}`,
  }));
  const actions = (
    <>
      {readAgain}
      <Button
        variant="default"
        leftSection={<IconDownload size={14} />}
        disabled={chosen.length === 0}
        loading={save.isPending}
        onClick={() => saveChosen().catch(notifyError)}
      >
        Save as TOML
      </Button>
      <Button disabled={chosen.length === 0} loading={finish.isPending} onClick={importChosen}>
        {chosen.length > 0 ? `Import ${count}` : "Import"}
      </Button>
    </>
  );
  const table = (
    <DataTable
      label="What would be imported"
      columns={[ticked, ...COLUMNS]}
      rows={shown}
      rowKey={({ process }) => process}
      selectedKey={detail?.process}
      onOpen={({ process }) => setOpened(process)}
      empty={
        <EmptyState icon={IconSearch} title={`No ${noun} matches`}>
          Try fewer words, or show all.
        </EmptyState>
      }
    />
  );
  return (
    <>
      {report.notes.length > 0 && <Notice banner>{report.notes.join("\n")}</Notice>}
      <Toolbar actions={actions}>
        <SearchInput label="Search names and notes" width={200} onSearch={setText} />
        <SegmentedControl
          aria-label="Show"
          size="xs"
          data={[{ value: "all", label: `All ${report.items.length}` }, ...filters]}
          value={filter}
          onChange={setFilter}
        />
      </Toolbar>
      {detail ? <Split size="52%" first={table} second={<ItemDetail key={detail.process} item={detail} />} /> : table}
    </>
  );
}

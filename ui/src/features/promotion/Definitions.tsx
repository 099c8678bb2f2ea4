import { Button, Checkbox, Switch } from "@mantine/core";
import { IconCircleCheck, IconGitCompare, IconRefresh } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type ComparedObject, type Comparison, useOperation } from "@/api";
import { type Column, DataTable, EmptyState, formatNumber, Loaded, SearchInput, Split, Toolbar } from "@/components";
import { KIND_LABELS } from "../health/findings";
import { ObjectDetail } from "./ObjectDetail";
import { isPromotable, placeOf, StandingBadge, titleOf } from "./objects";
import { PromoteDialog } from "./PromoteDialog";

const COLUMNS: Column<ComparedObject>[] = [
  { id: "name", header: "Name", cell: ({ object }) => object.name },
  { id: "kind", header: "Kind", width: 116, cell: ({ object }) => KIND_LABELS[object.kind] },
  { id: "state", header: "State", width: 112, cell: ({ standing }) => <StandingBadge standing={standing} /> },
];

const keyOf = ({ object }: ComparedObject): string => titleOf(object);

export function Definitions({ to }: { to: string }): ReactNode {
  // Not live: what is promoted must be what was looked at.
  const comparison = useOperation("compare_catalogs", { to, folders: [] }, { live: false });
  return (
    <Loaded query={comparison}>
      {(data) => (
        <Compared
          to={to}
          comparison={data}
          isComparing={comparison.isFetching}
          onCompare={() => comparison.refetch()}
        />
      )}
    </Loaded>
  );
}

interface ComparedProps {
  to: string;
  comparison: Comparison;
  isComparing: boolean;
  onCompare: () => unknown;
}

function Compared({ to, comparison, isComparing, onCompare }: ComparedProps): ReactNode {
  const [search, setSearch] = useState("");
  const [showsSame, showSame] = useState(false);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [openKey, open] = useState<string>();
  const [isAsking, setAsking] = useState(false);

  const place = placeOf(comparison.to);
  const rows = comparison.objects.filter(
    (row) => (showsSame || row.standing !== "same") && keyOf(row).toLowerCase().includes(search.toLowerCase()),
  );
  const isTicked = (row: ComparedObject): boolean => isPromotable(row) && ticked.has(keyOf(row));
  const chosen = comparison.objects.filter(isTicked);
  const shown = rows.find((row) => keyOf(row) === openKey) ?? rows[0];

  /** What an object needs is ticked with it, and can then be unticked. */
  function tick(some: ComparedObject[], on: boolean): void {
    const next = new Set(ticked);
    for (const row of some) {
      if (on) for (const object of [row.object, ...row.needs]) next.add(titleOf(object));
      else next.delete(keyOf(row));
    }
    setTicked(next);
  }

  const tickable = rows.filter(isPromotable);
  const isAll = tickable.length > 0 && tickable.every(isTicked);
  const ticks: Column<ComparedObject> = {
    id: "tick",
    width: 48,
    header: (
      <Checkbox
        size="xs"
        aria-label="Select all"
        disabled={tickable.length === 0}
        checked={isAll}
        indeterminate={!isAll && tickable.some(isTicked)}
        onChange={() => tick(tickable, !isAll)}
      />
    ),
    cell: (row) =>
      isPromotable(row) && (
        <Checkbox
          size="xs"
          aria-label={`Select ${keyOf(row)}`}
          checked={isTicked(row)}
          onChange={({ currentTarget }) => {
            tick([row], currentTarget.checked);
            open(keyOf(row));
          }}
        />
      ),
  };
  const actions = (
    <>
      <Button variant="default" leftSection={<IconRefresh size={14} />} loading={isComparing} onClick={onCompare}>
        Compare again
      </Button>
      <Button disabled={chosen.length === 0 || isComparing} onClick={() => setAsking(true)}>
        {chosen.length === 0 ? "Promote" : `Promote ${formatNumber(chosen.length)}`}
      </Button>
    </>
  );
  const table = (
    <DataTable
      label="Definitions"
      columns={[ticks, ...COLUMNS]}
      rows={rows}
      rowKey={keyOf}
      selectedKey={shown && keyOf(shown)}
      onOpen={(row) => open(keyOf(row))}
      empty={null}
    />
  );
  return (
    <>
      <Toolbar actions={actions}>
        <SearchInput label="Search definitions" onSearch={setSearch} />
        <Switch
          label="Show what is the same"
          checked={showsSame}
          onChange={({ currentTarget }) => showSame(currentTarget.checked)}
        />
      </Toolbar>
      {shown && <Split size="44%" first={table} second={<ObjectDetail compared={shown} place={place} />} />}
      {!shown && search && (
        <EmptyState icon={IconGitCompare} title="Nothing matches">
          Try other words.
        </EmptyState>
      )}
      {!shown && !search && (
        <EmptyState icon={IconCircleCheck} tone="green" title="There is nothing to promote">
          Every process, report, schedule, business error and test case is the same in {place}.
        </EmptyState>
      )}
      {isAsking && (
        <PromoteDialog
          to={to}
          comparison={comparison}
          chosen={chosen}
          onClose={() => setAsking(false)}
          onStale={onCompare}
          onPromoted={() => {
            setTicked(new Set());
            onCompare();
          }}
        />
      )}
    </>
  );
}

import { Button, MultiSelect, Select } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconScale } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useId } from "react";
import {
  type CatalogInfo,
  type CountedTable,
  type CountRequest,
  call,
  type DestinationInfo,
  useOperation,
} from "@/api";
import {
  EmptyState,
  ENVIRONMENTS,
  ErrorNotice,
  formatCount,
  Notice,
  notifyError,
  Pane,
  Toolbar,
  useShortcut,
} from "@/components";
import { CountedTableSection } from "./CountedTableSection";
import { placeOf } from "./objects";

const FAILURES_NAMED = 8;

interface CountsProps {
  from: CatalogInfo;
  to: string;
  destination: DestinationInfo;
}

export function Counts({ from, to, destination }: CountsProps): ReactNode {
  const id = useId();
  // The same tables are checked after every promotion, so the choice is remembered for this pair of catalogs.
  const [saved, save] = useLocalStorage<CountRequest>({
    key: `row-counts ${from.location} ${to}`,
    defaultValue: { connection: "", to_connection: "", tables: [] },
    getInitialValueInEffect: false,
  });
  const connections = useOperation("list_connections", null).data?.map(({ connection }) => connection.name) ?? [];
  const connection = connections.includes(saved.connection) ? saved.connection : connections[0];
  const toConnection = [saved.to_connection, connection].find((name) => destination.connections.includes(name ?? ""));
  const tables = useOperation("list_tables", connection, { live: false });

  const check = useMutation({ mutationFn: (request: CountRequest) => call("check_row_counts", { id, to, request }) });
  useEffect(() => () => void call("cancel_row_counts", id).catch(() => {}), [id]);
  const request = connection && toConnection ? { ...saved, connection, to_connection: toConnection } : undefined;
  const canCount = request !== undefined && saved.tables.length > 0 && !check.isPending;
  const count = (): void => void (canCount && check.mutate(request));
  useShortcut("mod+Enter", count);

  function change(changes: Partial<CountRequest>): void {
    check.reset();
    save({ ...saved, connection: connection ?? "", ...changes });
  }
  const counted = (table: string): CountedTable =>
    saved.tables.find((one) => one.table === table) ?? { table, to_table: null, by: [], month: null };

  const labels = [from.environment, destination.environment].map((one) => ENVIRONMENTS[one].label);
  const [here = "", there = ""] = from.environment === destination.environment ? ["Here", "There"] : labels;
  const failures = check.data?.filter(({ matches }) => !matches).map(({ subject }) => subject.table);
  const actions = check.isPending ? (
    <>
      <Button variant="default" onClick={() => call("cancel_row_counts", id).catch(notifyError)}>
        Cancel
      </Button>
      <Button loading>Count rows</Button>
    </>
  ) : (
    <Button title="Ctrl+Enter" disabled={!canCount} onClick={count}>
      Count rows
    </Button>
  );
  return (
    <>
      <Toolbar actions={actions}>
        <Select
          aria-label="Connection here"
          placeholder="Connection"
          w={170}
          disabled={check.isPending}
          data={connections}
          value={connection ?? null}
          onChange={(name) => change({ connection: name ?? "", to_connection: "", tables: [] })}
        />
        against
        <Select
          aria-label={`Connection in ${placeOf(destination.environment)}`}
          placeholder="Connection"
          w={170}
          disabled={check.isPending}
          data={destination.connections}
          value={toConnection ?? null}
          onChange={(name) => change({ to_connection: name ?? "" })}
        />
        in {placeOf(destination.environment)}
      </Toolbar>
      <ErrorNotice banner error={check.error ?? tables.error} />
      {failures?.length === 0 && (
        <Notice banner tone="green">
          Every partition of {formatCount(saved.tables.length, "table")} has the same number of rows on both sides.
        </Notice>
      )}
      {failures && failures.length > 0 && (
        <Notice banner tone="red">
          {failures.length} of {formatCount(saved.tables.length, "table")} did not match:{" "}
          {failures.slice(0, FAILURES_NAMED).join(", ")}
          {failures.length > FAILURES_NAMED && " and more"}.
        </Notice>
      )}
      <Pane>
        <MultiSelect
          label="Tables"
          placeholder="Add a table"
          searchable
          hidePickedOptions
          limit={100}
          disabled={check.isPending}
          data={tables.data ?? []}
          value={saved.tables.map(({ table }) => table)}
          onChange={(names) => change({ tables: names.map(counted) })}
        />
        {saved.tables.length === 0 && (
          <EmptyState icon={IconScale} title="Compare row counts by partition">
            Add tables, then choose the columns that divide each one, such as a company and the month of a date. Both
            databases are only read.
          </EmptyState>
        )}
        {connection &&
          saved.tables.map((subject, index) => (
            <CountedTableSection
              key={subject.table}
              connection={connection}
              subject={subject}
              result={check.data?.[index]}
              sides={[here, there]}
              disabled={check.isPending}
              onChange={(next) => change({ tables: saved.tables.map((one) => (one === subject ? next : one)) })}
            />
          ))}
      </Pane>
    </>
  );
}

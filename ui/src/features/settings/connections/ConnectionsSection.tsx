import { Button } from "@mantine/core";
import { IconPlugConnected, IconPlus, IconTrash } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { type ConnectionInfo, call, useAction, useOperation } from "@/api";
import { useSearchParam } from "@/app/location";
import { confirm, EmptyState, IconButton, Loaded, Only, Pane, Section, useCan } from "@/components";
import { describePassword } from "../address/passwords";
import { TestOutcome } from "../address/TestOutcome";
import { Entries, Entry } from "../Entry";
import { ConnectionDialog, describeServer } from "./ConnectionDialog";

export default function ConnectionsSection(): ReactNode {
  const connections = useOperation("list_connections", null);
  const [editing, setEditing] = useState<{ stored?: ConnectionInfo }>();
  const [asksForNew, setAsksForNew] = useSearchParam("new");
  useEffect(() => {
    if (!asksForNew) return;
    setAsksForNew(null);
    setEditing({});
  }, [asksForNew, setAsksForNew]);

  const add = (size?: "xs"): ReactNode => (
    <Only needs="architect">
      <Button size={size} leftSection={<IconPlus size={14} />} onClick={() => setEditing({})}>
        New connection
      </Button>
    </Only>
  );
  return (
    <Loaded query={connections}>
      {(all) => (
        <>
          {all.length === 0 ? (
            <EmptyState icon={IconPlugConnected} title="No connections yet" action={add()}>
              Add each SQL Server, PostgreSQL or SQLite database that steps should run on.
            </EmptyState>
          ) : (
            <Pane narrow>
              <Section title="Connections" description="The databases that steps run on" actions={add("xs")} flush>
                <Entries>
                  {all.map((info) => (
                    <Connection
                      key={`${info.connection.name} ${info.connection.url}`}
                      info={info}
                      onEdit={() => setEditing({ stored: info })}
                    />
                  ))}
                </Entries>
              </Section>
            </Pane>
          )}
          {editing && <ConnectionDialog stored={editing.stored} onClose={() => setEditing(undefined)} />}
        </>
      )}
    </Loaded>
  );
}

function Connection({ info, onEdit }: { info: ConnectionInfo; onEdit: () => void }): ReactNode {
  const { connection, dialect, password, password_variable } = info;
  const { name, url } = connection;
  const test = useMutation({ mutationFn: () => call("test_connection", { connection, password: null }) });
  const canEdit = useCan("architect");
  const remove = useAction("delete_definition");

  async function askToDelete(): Promise<void> {
    const message = "The database itself is not touched.";
    if (await confirm({ title: `Delete the connection ${name}?`, message, action: "Delete", danger: true })) {
      remove.mutate({ kind: "connection", name });
    }
  }

  const actions = (
    <>
      <Button size="xs" variant="default" disabled={test.isPending} onClick={() => test.mutate()}>
        Test
      </Button>
      {(canEdit || dialect !== "sqlite") && (
        <Button size="xs" variant="default" onClick={onEdit}>
          {canEdit ? "Edit" : "Password"}
        </Button>
      )}
      <Only needs="architect">
        <IconButton icon={IconTrash} label="Delete" onClick={askToDelete} />
      </Only>
    </>
  );
  const remark = dialect !== "sqlite" && <span>Password: {describePassword(password, password_variable)}</span>;
  return (
    <Entry name={name} dialect={dialect} location={url} remark={remark} actions={actions}>
      <TestOutcome test={test}>{describeServer}</TestOutcome>
    </Entry>
  );
}

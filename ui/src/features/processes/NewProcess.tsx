import { TextInput } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { type Process, useOperation } from "@/api";
import { links } from "@/app/location";
import { FormModal, useDraft } from "@/components";
import { saveProcess } from "./definition";
import { ConnectionSelect } from "./fields";

interface CreateProps {
  title: string;
  start: Process;
  onClose: () => void;
}

/** Names a process that starts out as `start`, and opens it. */
export function CreateProcess({ title, start, onClose }: CreateProps): ReactNode {
  const navigate = useNavigate();
  const draft = useDraft({
    needs: "architect",
    saved: start,
    onSave: (value) => saveProcess({ ...value, name: value.name.trim() }, null),
    onSaved: (_, { name }) => void navigate(links.process(name.trim())),
  });
  return (
    <FormModal title={title} action="Create" draft={draft} onClose={onClose}>
      <TextInput label="Name" placeholder="sales_mart" data-autofocus {...draft.text("name")} />
      <TextInput label="Description" placeholder="Optional" {...draft.text("description")} />
      <ConnectionSelect description="Its steps run here, unless they name another" {...draft.choice("connection")} />
    </FormModal>
  );
}

export function NewProcess({ onClose }: { onClose: () => void }): ReactNode {
  const blank = useOperation("blanks", null, { live: false }).data?.definitions.find((one) => one.kind === "process");
  const connections = useOperation("list_connections", null).data;
  if (!blank || !connections) return null;
  // Among several databases, a guess could send a step to the wrong one.
  const only = connections.length === 1 ? connections[0]?.connection.name : undefined;
  return <CreateProcess title="New process" start={{ ...blank.value, connection: only ?? null }} onClose={onClose} />;
}

import { Badge, Button, Checkbox, Group, Text, TextInput } from "@mantine/core";
import { IconBookmark, IconPencil, IconRestore } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { call, type NewValue, type Process, type SavedValue, useAction, useOperation } from "@/api";
import {
  type Column,
  confirm,
  DataTable,
  EmptyState,
  FormModal,
  IconButton,
  Loaded,
  Notice,
  Only,
  Time,
  useCan,
  useDraft,
} from "@/components";
import { nameKey } from "./definition";

const keyOf = ({ step, name }: NewValue): string => JSON.stringify([step, name]);

export function ValuesTab({ process }: { process: Process }): ReactNode {
  const values = useOperation("list_saved_values", process.name);
  const [edited, edit] = useState<SavedValue>();
  const canChange = useCan("operator");
  const setting = useAction("set_saved_value");
  const resetting = useAction("reset_saved_value");
  const stepNames = new Map(process.step.map(({ name }) => [nameKey(name), name]));
  const owner = ({ step }: SavedValue): string => (step === null ? "All steps" : (stepNames.get(step) ?? step));

  async function reset(value: SavedValue): Promise<void> {
    const message = "The next run starts from the step's first value, and may load everything again.";
    if (await confirm({ title: `Reset ${value.name}?`, message, action: "Reset", danger: true })) {
      resetting.mutate({ process: process.name, value });
    }
  }

  function settle(saved: SavedValue, wasKept: boolean): void {
    const value = { ...saved, value: wasKept ? saved.doubted_value : saved.value };
    // Where the cut-off run was the first, nothing was saved before it, and the step's first value applies.
    (wasKept || saved.value !== null ? setting : resetting).mutate({ process: process.name, value });
  }

  const columns: Column<SavedValue>[] = [
    { id: "step", header: "Step", cell: owner },
    { id: "name", header: "Name", cell: ({ name }) => name },
    {
      id: "value",
      header: "Value",
      cell: ({ value, doubted }) =>
        doubted ? <Badge color="yellow">In doubt</Badge> : (value ?? <Text c="dimmed">NULL</Text>),
    },
    { id: "saved", header: "Saved", width: 150, cell: ({ saved }) => <Time value={saved} /> },
    {
      id: "actions",
      header: "Change",
      width: 100,
      cell: (value) => (
        <Group gap={4}>
          <IconButton icon={IconPencil} label={`Edit ${value.name}`} onClick={() => edit(value)} />
          <IconButton icon={IconRestore} label={`Reset ${value.name}`} onClick={() => reset(value)} />
        </Group>
      ),
    },
  ];
  return (
    <Loaded query={values}>
      {(rows) => (
        <>
          {rows
            .filter(({ doubted }) => doubted)
            .map((value) => (
              <Notice key={keyOf(value)} banner tone="yellow" title={`${value.name} (${owner(value)}) is in doubt.`}>
                A run was cut off while committing. Look at the data, then say whether its work was kept. The step will
                not run until you do.
                <Only needs="operator">
                  <Group gap="xs" mt="xs">
                    <Button size="xs" variant="default" onClick={() => settle(value, true)}>
                      It was kept: use {value.doubted_value ?? "NULL"}
                    </Button>
                    <Button size="xs" variant="default" onClick={() => settle(value, false)}>
                      It was not kept: use {value.value ?? "the first value"}
                    </Button>
                  </Group>
                </Only>
              </Notice>
            ))}
          <DataTable
            label="Saved values"
            columns={columns.filter(({ id }) => canChange || id !== "actions")}
            rows={rows}
            rowKey={keyOf}
            onOpen={canChange ? edit : undefined}
            empty={
              <EmptyState icon={IconBookmark} title="No saved values">
                What a procedure returns in its output parameters, such as the last id that it loaded, is saved here and
                passed to its next run. Add a Procedure step, and run the process.
              </EmptyState>
            }
          />
          {edited && <EditValue process={process.name} saved={edited} onClose={() => edit(undefined)} />}
        </>
      )}
    </Loaded>
  );
}

function EditValue({ process, saved, onClose }: { process: string; saved: NewValue; onClose: () => void }): ReactNode {
  const draft = useDraft({ saved, onSave: (value) => call("set_saved_value", { process, value }), onSaved: onClose });
  const isNull = draft.value.value === null;
  return (
    <FormModal title={`Edit ${saved.name}`} draft={draft} onClose={onClose}>
      <TextInput
        label="Value"
        placeholder={isNull ? "NULL" : undefined}
        description="The next run starts from this. An earlier value may load rows twice, and a later one may miss some"
        data-autofocus
        {...draft.text("value")}
      />
      <Checkbox
        label="NULL"
        checked={isNull}
        onChange={() => draft.set("value", isNull ? (saved.value ?? "") : null)}
      />
    </FormModal>
  );
}

import { Accordion, Button, Select, SimpleGrid, Stack, Switch, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/api";
import type { Schedule, ScheduleInfo } from "@/api/bindings";
import { saveDefinition } from "@/app/saveDefinition";
import { confirm, type Draft, Editable, FormModal, useDraft } from "@/components";
import { CalendarFields } from "./CalendarFields";
import { Preview } from "./Preview";
import classes from "./ScheduleEditor.module.css";
import { WhenFields } from "./WhenFields";

export type ScheduleTarget = { process: string } | { report: string };

interface Props {
  /** Without it, a new schedule. */
  stored?: ScheduleInfo;
  /** What it runs, where that is not the user's to choose. */
  target?: ScheduleTarget;
  onClose: () => void;
}

export function ScheduleEditor({ stored, target, onClose }: Props): ReactNode {
  const blanks = useOperation("blanks", stored ? undefined : null, { live: false }).data;
  const blank = blanks?.definitions.find((definition) => definition.kind === "schedule")?.value;
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const saved =
    stored?.schedule ?? (blank && { ...blank, repeat: "daily" as const, at: "02:00", time_zone, ...target });
  return saved && <ScheduleForm saved={saved} stored={stored} target={target} onClose={onClose} />;
}

/** For a schedule that the user has not named. */
function suggestedName({ process, report, repeat, every }: Schedule): string {
  const subject = process ?? report;
  return subject ? `${subject}_${every ? `every_${every}` : (repeat ?? "cron")}` : "";
}

function ScheduleForm({ saved, stored, target, onClose }: Props & { saved: Schedule }): ReactNode {
  const draft = useDraft({
    needs: "architect",
    saved,
    onSave: (value) =>
      saveDefinition({
        definition: { kind: "schedule", value: { ...value, name: value.name || suggestedName(value) } },
        replaces: stored ? { name: stored.schedule.name, version: stored.version } : null,
      }),
    onSaved: onClose,
  });
  const remove = useAction("delete_definition", {
    onSuccess: () => {
      draft.reset();
      onClose();
    },
  });
  async function askToRemove(): Promise<void> {
    const message = "Its runs stay in the history. Its list of due times is deleted.";
    if (await confirm({ title: `Delete ${saved.name}?`, message, action: "Delete", danger: true })) {
      remove.mutate({ kind: "schedule", name: saved.name });
    }
  }
  const [opened, setOpened] = useState<string | null>(null);
  const failsIn = (...paths: string[]): boolean => paths.some((path) => draft.errorAt(path));
  const forced =
    (failsIn("end", "holidays") && "calendar") || (failsIn("late_after", "overlong_after") && "alerts") || null;
  const removeButton = stored && !draft.lacks && (
    <Button variant="subtle" color="red" onClick={askToRemove}>
      Delete
    </Button>
  );
  return (
    <FormModal
      title={draft.lacks ? "Schedule" : stored ? "Edit schedule" : "New schedule"}
      size={860}
      {...{ draft, onClose }}
      extra={removeButton}
    >
      <div className={classes.editor}>
        <Stack gap="sm">
          <Editable needs="architect">
            <SimpleGrid cols={2} spacing="sm">
              {!target && <TargetField draft={draft} />}
              <TextInput label="Name" data-autofocus placeholder={suggestedName(draft.value)} {...draft.text("name")} />
            </SimpleGrid>
            <WhenFields draft={draft} />
          </Editable>
          <Accordion value={forced ?? opened} onChange={setOpened} classNames={classes}>
            <Accordion.Item value="calendar">
              <Accordion.Control>Last day and holidays</Accordion.Control>
              <Accordion.Panel>
                <Editable needs="architect">
                  <CalendarFields draft={draft} />
                </Editable>
              </Accordion.Panel>
            </Accordion.Item>
            <Accordion.Item value="alerts">
              <Accordion.Control>Catching up and alerts</Accordion.Control>
              <Accordion.Panel>
                <Editable needs="architect">
                  <AlertFields draft={draft} />
                </Editable>
              </Accordion.Panel>
            </Accordion.Item>
          </Accordion>
        </Stack>
        <Preview schedule={draft.value} />
      </div>
    </FormModal>
  );
}

function TargetField({ draft }: { draft: Draft<Schedule> }): ReactNode {
  const processes = useOperation("list_processes", null, { live: false }).data ?? [];
  const reports = useOperation("list_definitions", "report", { live: false }).data ?? [];
  const codes = reports.flatMap(({ definition }) => (definition.kind === "report" ? [definition.value.code] : []));
  const { process, report } = draft.value;
  // The first letter tells a process from a report of the same name.
  const data = [
    { group: "Processes", items: processes.map(({ name }) => ({ value: `p${name}`, label: name })) },
    { group: "Reports", items: codes.map((code) => ({ value: `r${code}`, label: code })) },
  ];
  return (
    <Select
      label="Runs"
      placeholder="A process or a report"
      searchable
      allowDeselect={false}
      nothingFoundMessage="No process or report"
      data={data}
      value={(process && `p${process}`) ?? (report && `r${report}`)}
      error={draft.errorAt("process") ?? draft.errorAt("report")}
      onChange={(chosen) => {
        draft.set("process", chosen?.startsWith("p") ? chosen.slice(1) : null);
        draft.set("report", chosen?.startsWith("r") ? chosen.slice(1) : null);
      }}
    />
  );
}

function AlertFields({ draft }: { draft: Draft<Schedule> }): ReactNode {
  const description = "Like 30m or 2h, or off";
  return (
    <Stack gap="sm">
      <Switch label="Run once for the due times missed while no scheduler was running" {...draft.flag("catch_up")} />
      <SimpleGrid cols={2} spacing="sm">
        <TextInput
          label="Alert if not started after"
          description={description}
          placeholder="15m"
          {...draft.optionalText("late_after")}
        />
        {!draft.value.report && (
          <TextInput
            label="Alert if still running after"
            description={description}
            placeholder="Three times its usual duration"
            {...draft.optionalText("overlong_after")}
          />
        )}
      </SimpleGrid>
    </Stack>
  );
}

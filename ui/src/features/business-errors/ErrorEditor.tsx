import { Autocomplete, Group, NumberInput, Select, TagsInput, Textarea, TextInput } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type BusinessError, type BusinessErrorInfo, useAction } from "@/api";
import { useSearchParam } from "@/app/location";
import { saveDefinition } from "@/app/saveDefinition";
import {
  confirm,
  Editable,
  EmptyState,
  ErrorNotice,
  IconButton,
  Notice,
  Pane,
  SaveButtons,
  Section,
  useDraft,
} from "@/components";
import { Occurrences } from "./Occurrences";
import { NEW } from "./registry";

const FIRST_NUMBER = 50_001;
const LAST_NUMBER = 2 ** 31 - 1;
const SEVERITIES = [
  { value: "error", label: "Error" },
  { value: "warning", label: "Warning" },
];

/** `version` is null until it is saved. */
interface Entry {
  error: BusinessError;
  version: number | null;
}

function blank(errors: BusinessError[]): Entry {
  const number = errors.reduce((next, error) => Math.max(next, error.number + 1), FIRST_NUMBER);
  return { error: { number, message: "", severity: "error", group: "", applications: [], advice: "" }, version: null };
}

export function ErrorEditor({ selected, all }: { selected: string; all: BusinessErrorInfo[] }): ReactNode {
  const [, select] = useSearchParam("number");
  const errors = all.map(({ error }) => error);
  const [unsaved] = useState(() => blank(errors));
  const stored = all.find(({ error }) => String(error.number) === selected);
  const draft = useDraft<Entry, unknown>({
    needs: "architect",
    saved: stored ? { error: stored.error, version: stored.version } : unsaved,
    problemsUnder: "error",
    onSave: ({ error }, base) =>
      saveDefinition({
        // An emptied field is null; the engine then says which numbers are allowed.
        definition: { kind: "business_error", value: { ...error, number: error.number ?? 0 } },
        replaces: base.version === null ? null : { name: String(base.error.number), version: base.version },
      }),
    onSaved: (_, { error }) => select(String(error.number)),
  });
  const remove = useAction("delete_definition", {
    onSuccess: () => {
      draft.reset();
      select(null);
    },
  });

  async function askToDelete(): Promise<void> {
    const message = "Past runs keep their log. A step that raises this number will fail without a message or advice.";
    if (await confirm({ title: `Delete business error ${selected}?`, message, action: "Delete", danger: true })) {
      remove.mutate({ kind: "business_error", name: selected });
    }
  }

  if (!stored && selected !== NEW && !draft.dirty) {
    return <EmptyState title={`There is no business error ${selected}`}>Pick one from the list.</EmptyState>;
  }
  const used = (pick: (error: BusinessError) => string | string[]): string[] =>
    [...new Set(errors.flatMap(pick))].filter(Boolean).sort();
  const actions = (
    <>
      {stored && !draft.lacks && <IconButton icon={IconTrash} label="Delete" onClick={askToDelete} />}
      <SaveButtons draft={draft} isNew={!stored} />
    </>
  );
  return (
    <Pane>
      <Section title={stored ? `Business error ${selected}` : "New business error"} actions={actions}>
        {draft.error?.problems.length === 0 && <ErrorNotice error={draft.error} />}
        {draft.changedElsewhere && !draft.error && (
          <Notice tone="yellow">Someone else has changed it. Saving shows their change, and keeps both.</Notice>
        )}
        <Editable needs="architect">
          <Group gap="sm" align="start" wrap="nowrap">
            <NumberInput
              label="Number"
              w={110}
              allowDecimal={false}
              allowNegative={false}
              max={LAST_NUMBER}
              clampBehavior="strict"
              {...draft.number("error.number")}
            />
            <TextInput
              label="Message"
              flex={1}
              autoFocus={!stored}
              placeholder="%d rows of %s have no customer"
              description="%d is a number and %s is text. A check step fills in its row count and its table."
              {...draft.text("error.message")}
            />
          </Group>
          <Group gap="sm" align="start" wrap="nowrap">
            <Select label="Severity" w={110} data={SEVERITIES} {...draft.choice("error.severity")} />
            <Autocomplete label="Group" flex={1} data={used((error) => error.group)} {...draft.text("error.group")} />
            <TagsInput
              label="Applications"
              flex={2}
              data={used((error) => error.applications)}
              {...draft.list("error.applications")}
            />
          </Group>
          <Textarea
            label="Advice"
            placeholder="What to do about it. Shown with the error, on the run and in its mail."
            autosize
            minRows={2}
            maxRows={8}
            {...draft.text("error.advice")}
          />
        </Editable>
      </Section>
      {stored && <Occurrences number={stored.error.number} />}
    </Pane>
  );
}

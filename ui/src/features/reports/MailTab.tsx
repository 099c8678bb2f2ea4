import { Button, Code, Divider, Group, Text, Textarea, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";
import { useOperation } from "@/api";
import { IconButton, Pane, Section } from "@/components";
import { AudienceInput, EntriesInput } from "../mail/AudienceInput";
import { type ReportDraft, without } from "./useReportDraft";

export function MailTab({ draft }: { draft: ReportDraft }): ReactNode {
  const variables = useOperation("report_variables", null, { live: false }).data ?? [];
  const isSplit = draft.value.split_by !== null;
  return (
    <Pane editedBy="architect" narrow>
      <Section title="Message" description={isSplit && "These recipients get the file of every value"}>
        <AudienceInput
          value={draft.value}
          errorAt={draft.errorAt}
          onChange={(audience) => draft.update((report) => ({ ...report, ...audience }))}
        />
        <TextInput label="Subject" placeholder="The report's name and the date" {...draft.optionalText("subject")} />
        <Textarea
          label="Text"
          rows={3}
          placeholder="The file's name and its number of rows"
          {...draft.optionalText("body")}
        />
        <Group gap={6}>
          <Text size="xs" c="dimmed">
            Both can use
          </Text>
          {variables.map(({ name, meaning }) => (
            <Code key={name} title={meaning}>{`{{ ${name} }}`}</Code>
          ))}
        </Group>
      </Section>
      <SplitLists draft={draft} />
      <Section title="When it fails">
        <EntriesInput label="Send the error to" {...draft.list("alert")} />
        <Text size="xs" c="dimmed">
          With nobody here, the recipients of a scheduled report hear that it is not coming. In a process, that
          process's emails apply instead.
        </Text>
      </Section>
    </Pane>
  );
}

function SplitLists({ draft }: { draft: ReportDraft }): ReactNode {
  const { email: lists, split_by: column } = draft.value;
  const add = (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
      disabled={column === null}
      onClick={() => draft.set("email", [...lists, { value: "", to: [], cc: [], bcc: [] }])}
    >
      Add value
    </Button>
  );
  return (
    <Section title="One file for each value" actions={add}>
      <TextInput
        label="Split by column"
        description="Every sheet must have it. Each value gets its own file, and can have its own recipients"
        placeholder="Not split; or a column such as region"
        {...draft.optionalText("split_by")}
      />
      {lists.map((list, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a value changes as it is typed
        <Fragment key={at}>
          <Divider />
          <Group role="group" aria-label={`Value ${at + 1}`} align="start" gap="sm" wrap="nowrap">
            <TextInput label="Value" placeholder="Empty or NULL" w={180} {...draft.text(`email.${at}.value`)} />
            <div style={{ flex: 1, minWidth: 0 }}>
              <AudienceInput
                value={list}
                errorAt={(field) => draft.errorAt(`email.${at}.${field}`)}
                onChange={(audience) => draft.set(`email.${at}`, { ...list, ...audience })}
              />
            </div>
            <IconButton
              icon={IconTrash}
              label="Remove value"
              mt={24}
              onClick={() => draft.set("email", without(lists, at))}
            />
          </Group>
        </Fragment>
      ))}
    </Section>
  );
}

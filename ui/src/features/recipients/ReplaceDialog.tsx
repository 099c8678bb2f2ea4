import { SimpleGrid, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { type HandedOver, type ReplacePlan, useAction, useOperation } from "@/api";
import { type Column, DataTable, ErrorNotice, Notice } from "@/components";
import { ActionDialog, PersonInput } from "./parts";
import { TYPING_PAUSE_MS } from "./queries";
import classes from "./recipients.module.css";
import { effectiveField, FIELD_LABELS, FIELDS, occasion, ways } from "./words";

function outcome({ subscription, successor_had: had }: HandedOver): string {
  const given = effectiveField(subscription.place) ?? "to";
  if (!had) return `New, as ${FIELD_LABELS[given]}`;
  const rises = FIELDS.indexOf(given) < FIELDS.indexOf(had);
  return rises ? `${FIELD_LABELS[had]} becomes ${FIELD_LABELS[given]}` : `Already ${FIELD_LABELS[had]}`;
}

const COLUMNS: Column<HandedOver>[] = [
  { id: "what", header: "Process or report", cell: ({ subscription }) => subscription.notification.title },
  { id: "when", header: "Sent", width: 130, cell: ({ subscription }) => occasion(subscription.notification) },
  { id: "how", header: "How", cell: ({ subscription }) => ways(subscription.place) },
  { id: "outcome", header: "For the successor", width: 140, cell: outcome },
];

function Preview({ plan, who }: { plan: ReplacePlan; who: string }): ReactNode {
  const { successor, groups, gets } = plan;
  const sentences = [
    plan.successor_is_new && `${successor.email} is added as a new person.`,
    plan.successor_was_inactive && `${successor.email} becomes active again.`,
    groups.length > 0 && `${successor.name || successor.email} takes over in ${groups.join(", ")}.`,
    `${who} becomes inactive. You can undo this.`,
  ];
  return (
    <>
      {gets.length > 0 && (
        <div className={classes.frame}>
          <DataTable
            label="What the successor takes over"
            columns={COLUMNS}
            rows={gets}
            rowKey={({ subscription }) => subscription.notification.id}
            rowHeight={32}
            maxHeight={290}
            empty={null}
          />
        </div>
      )}
      <Notice>{sentences.filter(Boolean).join(" ")}</Notice>
    </>
  );
}

export function ReplaceDialog({
  leaver,
  who,
  onClose,
}: {
  leaver: string;
  who: string;
  onClose: () => void;
}): ReactNode {
  const [typed, setTyped] = useState("");
  const [name, setName] = useState("");
  const [successor] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const isAddress = /@.+\.\w/.test(successor);
  const preview = useOperation("preview_replacement", isAddress ? { leaver, successor, name: "" } : undefined, {
    keepPrevious: true,
  });
  const replace = useAction("replace_recipient", {
    quiet: true,
    success: ({ plan }) => `${plan.successor.email} took over from ${who}`,
    onSuccess: onClose,
  });
  const plan = isAddress && !preview.error ? preview.data : undefined;
  return (
    <ActionDialog
      title={`Replace ${who}`}
      size={720}
      action="Replace everywhere"
      ready={plan !== undefined && typed === successor && !preview.isPlaceholderData}
      working={replace.isPending}
      onSubmit={() => replace.mutate({ leaver, successor, name })}
      onClose={onClose}
    >
      <SimpleGrid cols={2}>
        <PersonInput
          label="Successor"
          placeholder="A name, or a new address"
          data-autofocus
          except={leaver}
          value={typed}
          onChange={setTyped}
          error={preview.error?.message}
        />
        {plan?.successor_is_new && (
          <TextInput
            label="Successor's name"
            placeholder={plan.successor.name}
            value={name}
            onChange={(event) => setName(event.currentTarget.value)}
          />
        )}
      </SimpleGrid>
      {plan ? (
        <Preview plan={plan} who={who} />
      ) : (
        <Text c="dimmed">The successor takes over every group, process email and report. You see the list first.</Text>
      )}
      <ErrorNotice error={replace.error} />
    </ActionDialog>
  );
}

import { Button, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { IconPlayerPlay, IconPlayerStop, IconTrash } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type Report, useAction } from "@/api";
import { links } from "@/app/location";
import { confirm, ErrorNotice, IconButton, Notice, Only, SaveButtons, useEnvironment } from "@/components";
import type { ReportDraft } from "./useReportDraft";

interface ActionsProps {
  report: Report;
  draft: ReportDraft;
  isBusy: boolean;
  onStarted: () => void;
}

export function ReportActions({ report, draft, isBusy, onStarted }: ActionsProps): ReactNode {
  const { code } = report;
  const navigate = useNavigate();
  const [isAsking, setAsking] = useState(false);
  const cancel = useAction("cancel_report");
  const deleting = useAction("delete_definition", {
    success: `Deleted ${code}`,
    onSuccess: () => {
      draft.reset();
      return navigate(links.reports());
    },
  });

  async function remove(): Promise<void> {
    const message = "Its list of runs is deleted with it. The files that it wrote stay in their folder.";
    if (await confirm({ title: `Delete ${code}?`, message, action: "Delete", danger: true }))
      deleting.mutate({ kind: "report", name: code });
  }

  /** What runs is what is on screen, so changes are saved first. */
  async function saveThenAsk(): Promise<void> {
    if (!draft.dirty || (await draft.save())) setAsking(true);
  }

  return (
    <>
      {(draft.dirty || draft.lacks) && <SaveButtons draft={draft} />}
      {isBusy ? (
        <Only needs="operator">
          <Button variant="default" leftSection={<IconPlayerStop size={14} />} onClick={() => cancel.mutate(code)}>
            Cancel run
          </Button>
        </Only>
      ) : (
        <Only needs="operator">
          <Button
            variant={draft.dirty ? "default" : "filled"}
            leftSection={<IconPlayerPlay size={14} />}
            // Saving a new code opens another page, which would close the dialog.
            disabled={draft.value.code !== code}
            onClick={saveThenAsk}
          >
            {draft.dirty ? "Save and run" : "Run"}
          </Button>
        </Only>
      )}
      <Only needs="architect">
        <IconButton icon={IconTrash} label="Delete report" onClick={remove} />
      </Only>
      {isAsking && <RunDialog report={report} onStarted={onStarted} onClose={() => setAsking(false)} />}
    </>
  );
}

/** Mail cannot be called back, so a run always says first whom it reaches. */
function RunDialog({
  report,
  onStarted,
  onClose,
}: {
  report: Report;
  onStarted: () => void;
  onClose: () => void;
}): ReactNode {
  const isProduction = useEnvironment() === "production";
  const [set, setValues] = useState<Record<string, string>>({});
  const start = useAction("start_report", {
    quiet: true,
    onSuccess: () => {
      onClose();
      onStarted();
    },
  });
  const recipients = [...new Set([report, ...report.email].flatMap(({ to, cc, bcc }) => [...to, ...cc, ...bcc]))];
  const problems = start.error?.problems ?? [];
  return (
    <Modal opened title={`Run ${report.name || report.code}`} size={480} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!start.isPending) start.mutate({ code: report.code, set });
        }}
      >
        <Stack gap="sm">
          {isProduction && <Notice tone="red" title="This is the production catalog." />}
          <Text lineClamp={5} style={{ overflowWrap: "anywhere" }}>
            It is written to {report.folder}
            {recipients.length > 0 ? ` and mailed to ${recipients.join(", ")}.` : " and mailed to nobody."}
          </Text>
          {Object.entries(report.parameters).map(([name, standard]) => (
            <TextInput
              key={name}
              label={name}
              value={Object.hasOwn(set, name) ? set[name] : String(standard)}
              error={problems.find(({ path }) => path === `set.${name}`)?.message}
              onChange={(event) => setValues({ ...set, [name]: event.currentTarget.value })}
            />
          ))}
          {problems.length === 0 && <ErrorNotice error={start.error} />}
          <Group gap="xs" mt="xs" justify="flex-end">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" data-autofocus={!isProduction || undefined} loading={start.isPending}>
              {recipients.length > 0 ? "Run and send" : "Run"}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

import { Button, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { IconArrowBackUp, IconX } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type AuditDetail, call, refresh, useOperation } from "@/api";
import { links } from "@/app/location";
import {
  CodeBlock,
  confirm,
  DiffView,
  Facts,
  formatCount,
  IconButton,
  Loaded,
  Notice,
  notifyError,
  notifySuccess,
  Only,
  Pane,
  TextLink,
  Time,
  Toolbar,
  useEnvironment,
} from "@/components";
import { CHANGES, KINDS } from "./words";

const CHANGES_SHOWN = 20;

interface DetailProps {
  id: number;
  /** Shown beside the definition's own history, which always has an entry open. */
  isInItsHistory: boolean;
  onClose: () => void;
}

export function EntryDetail({ id, ...props }: DetailProps): ReactNode {
  return <Loaded query={useOperation("get_audit", id)}>{(detail) => <Details detail={detail} {...props} />}</Loaded>;
}

function Details({ detail, isInItsHistory, onClose }: { detail: AuditDetail } & Omit<DetailProps, "id">): ReactNode {
  const { entry, before, after, diff, others, present_name } = detail;
  const { id, kind, name, change } = entry;
  const [view, setView] = useState("Difference");
  const isBothSides = before !== null && after !== null;
  const actions = (
    <>
      <Only needs={KINDS[kind].needs}>
        {before !== null && !detail.is_as_before && (
          <RestoreButton detail={detail} before label={isBothSides ? "Restore the version before" : "Restore"} />
        )}
        {after !== null && !detail.is_as_after && (
          <RestoreButton detail={detail} before={false} label="Restore this version" />
        )}
      </Only>
      {!isInItsHistory && <IconButton icon={IconX} label="Close" onClick={onClose} />}
    </>
  );
  const subject = present_name === null ? name : <TextLink target={KINDS[kind].open(present_name)}>{name}</TextLink>;
  return (
    <>
      <Toolbar actions={actions}>
        <Text fw={600}>Entry {id}</Text>
        {after !== null && detail.is_as_after && <Text c="dimmed">Same as now</Text>}
      </Toolbar>
      <Pane>
        <Facts
          items={{
            [`${KINDS[kind].label} ${CHANGES[change].toLowerCase()}`]: subject,
            By: entry.by,
            When: <Time value={entry.at} />,
            From: entry.user === entry.by ? entry.machine : `${entry.user} on ${entry.machine}`,
          }}
        />
        <Group gap="md">
          {isBothSides && (
            <SegmentedControl
              aria-label="Show"
              size="xs"
              data={["Difference", "Before", "After"]}
              value={view}
              onChange={setView}
            />
          )}
          {!isInItsHistory && (
            <TextLink target={links.audit({ kind, name: present_name ?? name })}>All its changes</TextLink>
          )}
          {others > 0 && (
            <TextLink target={links.audit({ with: id })}>Saved with {formatCount(others, "other change")}</TextLink>
          )}
        </Group>
        {view === "Difference" ? (
          <DiffView label="Difference" text={diff} maxHeight="none" />
        ) : (
          <CodeBlock label={view} text={(view === "Before" ? before : after) ?? ""} maxHeight="none" />
        )}
      </Pane>
    </>
  );
}

function RestoreButton({ detail, before, label }: { detail: AuditDetail; before: boolean; label: string }): ReactNode {
  const { id: entry, name } = detail.entry;
  const isProduction = useEnvironment() === "production";

  /** Later changes are undone too, so it first shows the difference from today. */
  async function restore(): Promise<void> {
    const { changes, version } = await call("restore_version", { entry, before, dry_run: true, previewed: null });
    const diffs = changes.slice(0, CHANGES_SHOWN).map(({ diff }) => diff);
    const message = (
      <Stack gap="xs">
        {isProduction && <Notice tone="red" title="This is the production catalog." />}
        <Text>
          This is what changes from how it is now
          {changes.length > 1 && `, in ${formatCount(changes.length, "definition")}`}. It is recorded, and can be
          undone.
        </Text>
        <DiffView label="What restoring changes" text={diffs.join("")} maxHeight={280} />
      </Stack>
    );
    if (!(await confirm({ title: `Restore ${name}?`, message, action: "Restore", width: 680 }))) return;
    await call("restore_version", { entry, before, dry_run: false, previewed: version });
    notifySuccess(`Restored ${name}`);
  }
  const restoring = useMutation({ mutationFn: restore, onError: (error) => notifyError(error), onSettled: refresh });
  return (
    <Button
      variant="default"
      size="xs"
      leftSection={<IconArrowBackUp size={14} />}
      onClick={() => restoring.isPending || restoring.mutate()}
    >
      {label}
    </Button>
  );
}

import { Accordion, Badge, Button, Group, Text } from "@mantine/core";
import { IconFilePlus, IconX } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type Change, call, pickPath, refresh, useOperation } from "@/api";
import {
  DiffView,
  ErrorNotice,
  formatCount,
  IconButton,
  Loading,
  Notice,
  notifyError,
  notifySuccess,
  Section,
  useConfirmInProduction,
} from "@/components";

const TONES = { created: "green", changed: "blue", deleted: "red" } satisfies Record<Change["change"], string>;
const VERBS = { created: "Create", changed: "Change", deleted: "Delete" } satisfies Record<Change["change"], string>;
const OPEN_AT_FIRST = 3;

export function ApplyFiles(): ReactNode {
  const [files, setFiles] = useState<string[]>([]);
  const confirmInProduction = useConfirmInProduction();
  const preview = useOperation("apply_files", files.length > 0 ? { files, dry_run: true } : undefined, { live: false });
  const changes = preview.isFetching || preview.error ? undefined : preview.data;

  const apply = useMutation({
    mutationFn: async (shown: Change[]) => {
      const count = formatCount(shown.length, "change");
      if (!(await confirmInProduction({ title: `Apply ${count}?`, action: "Apply" }))) return;
      const { data: current } = await preview.refetch({ throwOnError: true });
      if (JSON.stringify(current) !== JSON.stringify(shown)) {
        throw new Error("A file or the catalog changed since the preview. Nothing was applied: review it again.");
      }
      await call("apply_files", { files, dry_run: false });
      setFiles([]);
      notifySuccess(`Applied ${count}`);
      await refresh();
    },
  });

  function choose(next: string[]): void {
    apply.reset();
    setFiles(next);
  }

  async function add(): Promise<void> {
    const file = await pickPath({ mode: "open", title: "Choose a definition file", extensions: ["toml"] });
    if (file !== null && !files.includes(file)) choose([...files, file]);
  }

  const addButton = (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconFilePlus size={14} />}
      onClick={() => add().catch(notifyError)}
    >
      {files.length > 0 ? "Add another file" : "Choose a file"}
    </Button>
  );
  return (
    <Section title="Apply files" description="All or nothing, and history stays" actions={addButton}>
      {files.length === 0 && (
        <Text c="dimmed">
          Choose TOML files to see what they would create or change. Nothing changes until you apply.
        </Text>
      )}
      {files.map((file) => (
        <Group key={file} gap="xs" wrap="nowrap" justify="space-between">
          <Text truncate component="code" size="xs" ff="monospace">
            {file}
          </Text>
          <IconButton
            icon={IconX}
            size={22}
            label={`Leave out ${file}`}
            onClick={() => choose(files.filter((other) => other !== file))}
          />
        </Group>
      ))}
      {preview.isFetching ? <Loading height={60} /> : <ErrorNotice error={preview.error ?? apply.error} />}
      {changes?.length === 0 && <Notice tone="green">The catalog already matches. There is nothing to apply.</Notice>}
      {changes && changes.length > 0 && <Changes changes={changes} />}
      {files.length > 0 && (
        <Group gap="xs" justify="end">
          <Button variant="default" onClick={() => preview.refetch().then(apply.reset)}>
            Read again
          </Button>
          <Button
            disabled={!changes?.length}
            loading={apply.isPending}
            onClick={() => changes && apply.mutate(changes)}
          >
            {changes?.length ? `Apply ${formatCount(changes.length, "change")}` : "Apply"}
          </Button>
        </Group>
      )}
    </Section>
  );
}

function Changes({ changes }: { changes: Change[] }): ReactNode {
  const title = ({ kind, name }: Change): string => `${kind.replace("_", " ")} ${name}`.trim();
  // It becomes part of an element's id, which cannot hold spaces.
  const id = (change: Change): string => encodeURIComponent(title(change));
  const [opened, setOpened] = useState(changes.length <= OPEN_AT_FIRST ? changes.map(id) : []);
  return (
    <Accordion multiple value={opened} onChange={setOpened} styles={{ label: { paddingBlock: 7 } }}>
      {changes.map((change) => (
        <Accordion.Item key={id(change)} value={id(change)}>
          <Accordion.Control>
            <Badge component="span" color={TONES[change.change]} w={60} mr="xs">
              {VERBS[change.change]}
            </Badge>{" "}
            {title(change)}
          </Accordion.Control>
          <Accordion.Panel>
            {opened.includes(id(change)) && <DiffView label={`Difference in ${title(change)}`} text={change.diff} />}
          </Accordion.Panel>
        </Accordion.Item>
      ))}
    </Accordion>
  );
}

import { Button, Group, Select, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { pickPath, useAction, useOperation } from "@/api";
import { CodeBlock, Loaded, notifyError, notifySuccess, Only, Pane, Section } from "@/components";
import { ApplyFiles } from "./ApplyFiles";

export default function DefinitionsSection(): ReactNode {
  return (
    <Pane narrow>
      <Only needs="architect">
        <ApplyFiles />
      </Only>
      <Export />
    </Pane>
  );
}

const PREVIEW_CHARACTERS = 200_000;

function Export(): ReactNode {
  const [process, setProcess] = useState<string | null>(null);
  const [isShown, setShown] = useState(false);
  const processes = useOperation("list_definitions", "process").data ?? [];
  const preview = useOperation("export_definitions", isShown ? { process, file: null } : undefined);
  const write = useAction("export_definitions", { onSuccess: (_, { file }) => notifySuccess(`Exported to ${file}`) });

  async function save(): Promise<void> {
    const fileName = `${process ?? "definitions"}.toml`;
    const file = await pickPath({ mode: "save", title: "Export definitions", extensions: ["toml"], fileName });
    if (file !== null) write.mutate({ process, file });
  }

  return (
    <Section title="Export" description="As TOML, for version control or another catalog. It holds no passwords">
      <Group gap="xs" align="end">
        <Select
          label="What to export"
          placeholder="The whole catalog"
          flex={1}
          searchable
          clearable
          clearButtonProps={{ "aria-label": "Export the whole catalog" }}
          data={processes.flatMap(({ definition }) => (definition.kind === "process" ? definition.value.name : []))}
          value={process}
          onChange={setProcess}
        />
        <Button variant="default" onClick={() => setShown(!isShown)}>
          {isShown ? "Hide" : "Show"}
        </Button>
        <Button
          variant="default"
          leftSection={<IconDownload size={14} />}
          loading={write.isPending}
          onClick={() => save().catch(notifyError)}
        >
          Export to a file
        </Button>
      </Group>
      {isShown && (
        <Loaded query={preview}>
          {(text) =>
            text.length > PREVIEW_CHARACTERS ? (
              <Text c="dimmed">It is too long to show here. Export it to a file.</Text>
            ) : (
              <CodeBlock label="Definitions" text={text || "# There are no definitions yet"} />
            )
          }
        </Loaded>
      )}
    </Section>
  );
}

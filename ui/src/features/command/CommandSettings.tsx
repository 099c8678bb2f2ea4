import { Radio, Stack, TagsInput, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type CommandPermission, call, useOperation } from "@/api";
import { ErrorNotice, Loaded, Notice, Pane, SaveButtons, Section, useDraft } from "@/components";

export default function CommandSettings(): ReactNode {
  const permission = useOperation("command_permission", null);
  return <Loaded query={permission}>{(saved) => <PermissionForm saved={saved} />}</Loaded>;
}

function PermissionForm({ saved }: { saved: CommandPermission }): ReactNode {
  const allowedRule = saved.programs.length > 0 ? "listed" : "any";
  const draft = useDraft({
    saved: { rule: saved.allowed ? allowedRule : "none", programs: saved.programs },
    onSave: ({ rule, programs }) => {
      // To the engine, an empty list means any program.
      if (rule === "listed" && programs.length === 0) throw new Error("Name at least one program, or choose None.");
      return call("allow_commands", { allowed: rule !== "none", programs: rule === "listed" ? programs : [] });
    },
  });
  const { rule } = draft.value;
  const disabled = saved.by_variable;
  return (
    <Pane narrow>
      {disabled && (
        <Notice tone="yellow">
          <code>DPF_ALLOW_COMMANDS</code> is set, so every program is allowed. Unset it to choose here.
        </Notice>
      )}
      <ErrorNotice error={draft.error} />
      <Section
        title="Command steps"
        description={`For ${saved.user} on ${saved.machine}`}
        actions={<SaveButtons draft={draft} />}
      >
        <Radio.Group
          label="Programs that this catalog's steps may start here"
          value={rule}
          onChange={(chosen) => draft.set("rule", chosen)}
        >
          <Stack gap="xs" mt="xs">
            <Radio value="none" label="None" description="A command step fails" disabled={disabled} />
            <Radio value="listed" label="Only these programs" description="With any arguments" disabled={disabled} />
            <Radio value="any" label="Any program" disabled={disabled} />
          </Stack>
        </Radio.Group>
        {rule === "listed" && (
          <TagsInput
            label="Programs"
            description="Spelt as in the steps. Press Enter after each"
            splitChars={[]}
            spellCheck={false}
            {...draft.list("programs")}
          />
        )}
        {rule !== "none" && (
          <Notice tone="yellow">
            Whoever can edit this catalog's processes can run {rule === "any" ? "anything" : "these"} as {saved.user}.
          </Notice>
        )}
        <Text c="dimmed">
          This is kept on this computer, never in the catalog. On a scheduler's machine, run{" "}
          <code>dpf commands allow</code> as the scheduler's user.
        </Text>
      </Section>
    </Pane>
  );
}

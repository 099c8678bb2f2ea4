import { Anchor, Button, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type ConnectionInfo, call, useAction } from "@/api";
import { saveDefinition } from "@/app/saveDefinition";
import { confirm, Editable, FormModal, Notice, useCan, useDraft } from "@/components";
import { AddressFields, type Login } from "../address/AddressFields";
import { blankUrl, isSameLogin, parseAddress, requireComplete } from "../address/address";
import { describePassword, warnIfNotKept } from "../address/passwords";
import { TestOutcome } from "../address/TestOutcome";

type Fields = Login & { name: string };

export function describeServer(server: string): string {
  return `Connected to ${server}`;
}

/** `stored` is the connection as it was when the dialog opened, so that a change made since then refuses the save. */
export function ConnectionDialog({ stored, onClose }: { stored?: ConnectionInfo; onClose: () => void }): ReactNode {
  const replaces = stored ? { name: stored.connection.name, version: stored.version } : null;
  const test = useMutation({
    mutationFn: async ({ name, url, password }: Fields) => {
      requireComplete(url);
      return call("test_connection", { connection: { name, url }, password: password || null });
    },
  });
  const draft = useDraft<Fields, void>({
    saved: { name: "", url: blankUrl("mssql"), ...stored?.connection, password: "" },
    onSave: async ({ name, url, password }) => {
      requireComplete(url);
      await saveDefinition({ definition: { kind: "connection", value: { name, url } }, replaces });
      if (password === "" || parseAddress(url).kind === "sqlite") return;
      await call("store_password", { url, password });
      const saved = (await call("list_connections", null)).find(({ connection }) => connection.name === name);
      if (saved) warnIfNotKept(saved.password, saved.password_variable);
    },
    onSaved: onClose,
  });
  const canEdit = useCan("architect");
  const isRenamed = replaces !== null && replaces.name !== draft.value.name;
  return (
    <FormModal
      title={stored ? "Edit connection" : "New connection"}
      size={640}
      draft={draft}
      onClose={onClose}
      extra={
        <Button variant="default" disabled={test.isPending} onClick={() => test.mutate(draft.value)}>
          Test
        </Button>
      }
    >
      {!canEdit && (
        <Notice>You can keep its password on this computer. Its name and address need the role dpf_architect.</Notice>
      )}
      <Editable needs="architect">
        <TextInput
          label="Name"
          data-autofocus
          placeholder="warehouse"
          description={isRenamed && "Everything that uses it follows the new name. So does its DPF_PASSWORD_ variable."}
          {...draft.text("name")}
        />
      </Editable>
      <AddressFields
        value={draft.value}
        onChange={(login) => {
          test.reset();
          draft.update((value) => ({ ...value, ...login }));
        }}
        error={draft.errorAt("url")}
        fileMode="open"
        passwordHint={<PasswordHint stored={stored} url={draft.value.url} />}
      />
      <TestOutcome test={test}>{describeServer}</TestOutcome>
    </FormModal>
  );
}

function PasswordHint({ stored, url }: { stored?: ConnectionInfo; url: string }): ReactNode {
  const forget = useAction("forget_password");
  if (!stored?.password || forget.isSuccess) return "Goes to this computer's keychain.";
  if (stored.password === "environment") return `${stored.password_variable} is set, and is used instead.`;
  if (!isSameLogin(stored.connection.url, url)) return "The stored one is not sent to another server or user.";

  async function askToForget(): Promise<void> {
    const message = "Other connections and catalogs with the same server and user lose it too.";
    if (await confirm({ title: "Forget this password?", message, action: "Forget", danger: true })) forget.mutate(url);
  }
  return (
    <>
      {describePassword(stored.password, stored.password_variable)}. Leave empty to keep it, or{" "}
      <Anchor component="button" type="button" inherit underline="always" onClick={askToForget}>
        forget it
      </Anchor>
      .
    </>
  );
}

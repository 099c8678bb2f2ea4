import { Button, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type CatalogAddress, type CatalogTest, call } from "@/api";
import { useEnterCatalog } from "@/app/switchCatalog";
import { ENVIRONMENTS, type Environment, FormModal, Notice, notifySuccess, useDraft } from "@/components";
import { AddressFields, type Login } from "../address/AddressFields";
import { requireComplete } from "../address/address";
import { warnIfNotKept } from "../address/passwords";
import { TestOutcome } from "../address/TestOutcome";
import { ENVIRONMENT_EFFECT, EnvironmentSelect } from "./EnvironmentSelect";

export const CATALOG_PASSWORD = "DPF_PASSWORD_CATALOG";

export interface CatalogRequest {
  intent: "open" | "create";
  url: string;
}

export function describeTest({ server, environment }: CatalogTest): string {
  if (server === null) return "There is no such file yet.";
  const holds = environment ? `a catalog for ${ENVIRONMENTS[environment].label}` : "no catalog yet";
  return `Connected to ${server}. It holds ${holds}.`;
}

function addressOf({ url, password }: Login): CatalogAddress {
  requireComplete(url);
  return { location: url, password: password || null };
}

export function CatalogDialog({ request, onClose }: { request: CatalogRequest; onClose: () => void }): ReactNode {
  const enter = useEnterCatalog();
  const [creates, setCreates] = useState(request.intent === "create");
  const test = useMutation({ mutationFn: async (login: Login) => call("test_catalog", addressOf(login)) });
  const draft = useDraft({
    saved: { url: request.url, password: "", environment: "development" as Environment },
    onSave: async (value) => {
      const create = creates ? value.environment : null;
      const opened = await call("open_catalog", { address: addressOf(value), create });
      if (value.password) warnIfNotKept(opened.password, CATALOG_PASSWORD);
      if (create && opened.environment !== create) {
        notifySuccess(`It already held a catalog, which stays ${ENVIRONMENTS[opened.environment].label}.`);
      }
      await enter();
    },
    onSaved: onClose,
  });
  const isMissing = draft.error?.kind === "no_catalog";
  const offerCreate = (
    <Button size="xs" variant="default" onClick={() => setCreates(true)}>
      Create or upgrade it
    </Button>
  );
  return (
    <FormModal
      title={creates ? "Create a catalog" : "Open a catalog"}
      action={creates ? "Create" : "Open"}
      size={640}
      // The engine's message sends people to the command.
      draft={isMissing ? { ...draft, error: null } : draft}
      onClose={onClose}
      extra={
        <Button variant="default" disabled={test.isPending} onClick={() => test.mutate(draft.value)}>
          Test
        </Button>
      }
    >
      {creates && (
        <Text c="dimmed">
          A catalog holds definitions and history. On a server, its tables are added to a database that exists, and a
          team can share it.
        </Text>
      )}
      <AddressFields
        value={draft.value}
        onChange={(login) => {
          test.reset();
          draft.update((value) => ({ ...value, ...login }));
        }}
        error={draft.errorAt("url") ?? draft.errorAt("location")}
        fileMode={creates ? "save" : "open"}
        passwordHint="Goes to this computer's keychain."
      />
      {creates && (
        <EnvironmentSelect
          label="Environment"
          description={ENVIRONMENT_EFFECT}
          value={draft.value.environment}
          onChange={(environment) => draft.set("environment", environment)}
        />
      )}
      {isMissing && !creates && (
        <Notice tone="yellow" action={offerCreate}>
          This database holds no catalog, or one that needs an upgrade.
        </Notice>
      )}
      <TestOutcome test={test}>{describeTest}</TestOutcome>
    </FormModal>
  );
}

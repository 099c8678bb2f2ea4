import { Button, Group, PasswordInput, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type ApiError, call, type KnownCatalog, useAction } from "@/api";
import { useEnterCatalog } from "@/app/switchCatalog";
import { ErrorNotice, Section } from "@/components";
import { warnIfNotKept } from "../settings/address/passwords";
import { CATALOG_PASSWORD, CatalogDialog } from "../settings/catalogs/CatalogDialog";

/** The catalog of last time, why it would not open, and the ways out. */
export function Reopen({ catalog, error }: { catalog: KnownCatalog; error: ApiError }): ReactNode {
  const { name, location, dialect, is_pinned } = catalog;
  const [password, setPassword] = useState("");
  const [intent, setIntent] = useState<"open" | "create">();
  const enter = useEnterCatalog();
  const forget = useAction("forget_catalog");
  const retry = useMutation({
    mutationFn: async () => {
      const opened = await call("open_catalog", { address: { location, password: password || null }, create: null });
      if (password) warnIfNotKept(opened.password, CATALOG_PASSWORD);
      await enter();
    },
  });
  const cause = retry.error ?? error;
  const actions = (
    <>
      {cause.kind === "no_catalog" && (
        <Button size="xs" variant="default" onClick={() => setIntent("create")}>
          Create or upgrade it
        </Button>
      )}
      <Button size="xs" variant="default" onClick={() => setIntent("open")}>
        Change the address
      </Button>
      {!is_pinned && (
        <Button size="xs" variant="default" onClick={() => forget.mutate(location)}>
          Forget it
        </Button>
      )}
    </>
  );
  return (
    <Section title={name} actions={actions}>
      <Text size="xs" c="dimmed" ff="monospace" truncate>
        {location}
      </Text>
      <ErrorNotice error={cause} />
      <form
        onSubmit={(event) => {
          event.preventDefault();
          retry.mutate();
        }}
      >
        <Group gap="xs" align="end">
          {dialect !== "sqlite" && (
            <PasswordInput
              label="Password"
              w={300}
              autoFocus
              autoComplete="off"
              value={password}
              onChange={(event) => setPassword(event.currentTarget.value)}
            />
          )}
          <Button type="submit" loading={retry.isPending}>
            Try again
          </Button>
        </Group>
      </form>
      {intent && (
        <CatalogDialog
          request={{ intent, url: dialect === "sqlite" ? `sqlite:${location}` : location }}
          onClose={() => setIntent(undefined)}
        />
      )}
    </Section>
  );
}

import { Badge, Button } from "@mantine/core";
import { IconKey, IconX } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { call, type KnownCatalog, useAction } from "@/api";
import { openKnown, useSwitchCatalog } from "@/app/switchCatalog";
import { IconButton } from "@/components";
import { TestOutcome } from "../address/TestOutcome";
import { Entries, Entry } from "../Entry";
import { type CatalogRequest, describeTest } from "./CatalogDialog";

interface ListProps {
  current?: string;
  onEdit: (request: CatalogRequest) => void;
}

export function KnownCatalogs({ known, ...props }: ListProps & { known: KnownCatalog[] }): ReactNode {
  return (
    <Entries>
      {known.map((catalog) => (
        <Known key={catalog.location} catalog={catalog} {...props} />
      ))}
    </Entries>
  );
}

function Known({ catalog, current, onEdit }: ListProps & { catalog: KnownCatalog }): ReactNode {
  const { name, dialect, location, is_pinned } = catalog;
  const switching = useSwitchCatalog();
  const test = useMutation({ mutationFn: () => call("test_catalog", { location, password: null }) });
  const forget = useAction("forget_catalog", { success: `${name} is off the list. Its database is untouched.` });
  const isOpen = location === current;
  const actions = (
    <>
      {dialect !== "sqlite" && (
        <IconButton icon={IconKey} label="Enter password" onClick={() => onEdit({ intent: "open", url: location })} />
      )}
      {!isOpen && !is_pinned && <IconButton icon={IconX} label="Forget" onClick={() => forget.mutate(location)} />}
      <Button size="xs" variant="default" disabled={test.isPending} onClick={() => test.mutate()}>
        Test
      </Button>
      <Button
        size="xs"
        variant="default"
        disabled={isOpen}
        loading={switching.isPending}
        onClick={() => switching.mutate(openKnown(catalog))}
      >
        Open
      </Button>
    </>
  );
  const remark = isOpen && <Badge color="accent">Open now</Badge>;
  return (
    <Entry name={name} dialect={dialect} location={location} remark={remark} actions={actions}>
      <TestOutcome test={test}>{describeTest}</TestOutcome>
    </Entry>
  );
}

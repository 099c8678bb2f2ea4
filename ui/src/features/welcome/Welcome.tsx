import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import type { Startup } from "@/api";
import { openDemo, useSwitchCatalog } from "@/app/switchCatalog";
import { EmptyState, ErrorNotice } from "@/components";

export default function Welcome({ startup }: { startup: Startup }): ReactNode {
  const switching = useSwitchCatalog();
  const demo = (
    <Button loading={switching.isPending} onClick={() => switching.mutate(openDemo)}>
      Open the demo
    </Button>
  );
  return (
    <EmptyState title="Welcome to DPF Studio" action={demo}>
      <ErrorNotice error={startup.error} />
    </EmptyState>
  );
}

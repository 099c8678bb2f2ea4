import { Loader } from "@mantine/core";
import type { ReactNode } from "react";
import { ErrorNotice, Notice } from "@/components";

interface TestOutcomeProps<Data> {
  test: { data: Data | undefined; error: unknown; isPending: boolean };
  children: (data: Data) => ReactNode;
}

export function TestOutcome<Data>({ test, children }: TestOutcomeProps<Data>): ReactNode {
  if (test.isPending) return <Notice action={<Loader size={14} color="gray" />}>Connecting…</Notice>;
  if (test.data === undefined) return <ErrorNotice error={test.error} />;
  return <Notice tone="green">{children(test.data)}</Notice>;
}

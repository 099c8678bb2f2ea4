import { SimpleGrid, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Mismatch } from "@/api";
import { CodeBlock } from "@/components";

/** Expected beside actual. */
export function Mismatches({ mismatches }: { mismatches: Mismatch[] }): ReactNode {
  return mismatches.map(({ what, expected, actual }) => (
    <SimpleGrid key={what} cols={2} spacing="xs">
      {Object.entries({ Expected: expected, Actual: actual }).map(([side, text]) => (
        <Stack key={side} gap={4} miw={0}>
          <Text size="xs" c="dimmed">
            {side} {what}
          </Text>
          <CodeBlock label={`${side} ${what}`} text={text} maxHeight={200} />
        </Stack>
      ))}
    </SimpleGrid>
  ));
}

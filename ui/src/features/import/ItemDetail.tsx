import { Group, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import type { ImportItem } from "@/api";
import { links } from "@/app/location";
import { CodeBlock, LinkButton, Notice, Pane, Section } from "@/components";
import { FIDELITIES, WORST_FIRST } from "./words";

const SHOWN_CHARACTERS = 100_000;
const WRAPS = { overflowWrap: "anywhere" } as const;

/** Names stand between backticks. */
function withCode(message: string): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: pieces of one text have no other identity
  return message.split(/`([^`]+)`/).map((piece, index) => (index % 2 === 1 ? <code key={index}>{piece}</code> : piece));
}

export function ItemDetail({ item }: { item: ImportItem }): ReactNode {
  const toml = item.toml.length > SHOWN_CHARACTERS ? `${item.toml.slice(0, SHOWN_CHARACTERS)}\n…` : item.toml;
  return (
    <Pane>
      <Group justify="space-between" wrap="nowrap">
        <Title order={2} style={WRAPS}>
          {item.process}
        </Title>
        {item.presence !== "new" && (
          <LinkButton size="xs" variant="default" flex="none" target={links.process(item.process)}>
            Open the process
          </LinkButton>
        )}
      </Group>
      {item.presence === "different" && (
        <Notice tone="yellow">The catalog has a different process of this name. Importing overwrites it.</Notice>
      )}
      {item.fidelity === "exact" && <Notice tone="green">It does the same work as the original.</Notice>}
      {WORST_FIRST.map((fidelity) => {
        const notes = item.notes.filter((note) => note.fidelity === fidelity);
        const advice = fidelity === "unfinished" && "Its first step fails until you delete that step";
        return (
          notes.length > 0 && (
            <Section key={fidelity} title={FIDELITIES[fidelity].heading} description={advice}>
              {notes.map(({ step, message }, index) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: two notes may say the same
                <Text key={index} style={WRAPS}>
                  {step !== null && <strong>{step}: </strong>}
                  {withCode(message)}
                </Text>
              ))}
            </Section>
          )
        );
      })}
      {item.schedules.length > 0 && (
        <Section title="Schedules" description="They arrive paused">
          <Text style={{ whiteSpace: "pre-line" }}>{item.schedules.join("\n")}</Text>
        </Section>
      )}
      <CodeBlock label="Definition" text={toml} maxHeight="none" />
    </Pane>
  );
}

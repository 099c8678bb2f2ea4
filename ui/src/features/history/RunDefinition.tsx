import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/api";
import { CodeBlock, Loaded, Section } from "@/components";

export default function RunDefinition({ run }: { run: number }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const definition = useOperation("run_definition", isOpen ? run : undefined, { live: false });
  const toggle = (
    <Button size="xs" variant="default" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
      {isOpen ? "Hide definition" : "Show definition"}
    </Button>
  );
  return (
    <Section title="Definition" description="As it was when this run started." actions={toggle} flush={!isOpen}>
      {isOpen && (
        <Loaded query={definition}>{(text) => <CodeBlock label="The definition that it ran" text={text} />}</Loaded>
      )}
    </Section>
  );
}

import { MultiSelect, NumberInput, SimpleGrid, Switch, TextInput } from "@mantine/core";
import { type ReactNode, useEffect, useRef } from "react";
import type { Step } from "@/api";
import { Boundary, Notice, Pane, Section } from "@/components";
import { ConnectionSelect, EnvironmentChecks } from "../fields";
import type { ProcessDraft } from "../useProcessDraft";
import { downstream, type PlacedStep } from "./order";
import { kindOf, labelOf } from "./words";

interface StepFormProps {
  process: string;
  draft: ProcessDraft;
  step: PlacedStep;
  position: number;
  /** It was just added, so its name is the first thing to type. */
  isNew: boolean;
}

export function StepForm({ process, draft, step, position, isNew }: StepFormProps): ReactNode {
  const at = `step.${position}` as const;
  const kind = kindOf(step.kind);
  // A kind's form may send the step to the engine, which refuses keys that only this editor knows.
  const { waitsFor: _, ...ownStep } = step;
  const name = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (!isNew) return;
    name.current?.focus();
    name.current?.select();
  }, [isNew]);

  // A refused save may be about a field that is out of sight.
  const hasProblem = draft.errorAt(at) !== undefined;
  useEffect(() => {
    if (hasProblem) document.querySelector('[aria-invalid="true"]')?.scrollIntoView({ block: "center" });
  }, [hasProblem]);

  /** Field by field, so that the problems of the other fields stay on screen. */
  function change(changed: Step): void {
    const set = draft.set as (path: string, value: unknown) => void;
    for (const [key, value] of Object.entries(changed)) {
      if (value !== step[key as keyof Step]) set(`${at}.${key}`, value);
    }
  }

  return (
    <Pane editedBy="architect">
      <SimpleGrid cols={2} spacing="sm">
        <TextInput label="Step name" ref={name} {...draft.text(`${at}.name`)} />
        {kind?.needsConnection && (
          <ConnectionSelect
            placeholder={draft.value.connection ? `${draft.value.connection} (the process's)` : "Pick a connection"}
            {...draft.choice(`${at}.connection`)}
          />
        )}
      </SimpleGrid>
      {kind ? (
        <Boundary>
          <kind.Form
            step={ownStep}
            onChange={change}
            errorAt={(path) => draft.errorAt(`${at}.${path}`)}
            connection={step.connection ?? draft.value.connection}
            process={process}
          />
        </Boundary>
      ) : (
        <Notice>The settings of a {step.kind} step are edited in a definition file.</Notice>
      )}
      <Section title="When it runs">
        <WaitsFor draft={draft} position={position} />
        <EnvironmentChecks description="Elsewhere it is skipped" {...draft.list(`${at}.environments`)} />
        <Switch label="Enabled" description="Off: every run skips it" {...draft.flag(`${at}.enabled`)} />
      </Section>
      <Section title="If it fails">
        <SimpleGrid cols={2} spacing="sm">
          <Switch
            label="Critical"
            description={step.critical ? "Its failure stops the run" : "The run goes on, and ends with a warning"}
            {...draft.flag(`${at}.critical`)}
          />
          {kind?.needsConnection && !kind.commitsInPieces && (
            <Switch
              label="One transaction"
              description={step.transaction ? "A failure undoes all its work" : "Work before a failure is kept"}
              {...draft.flag(`${at}.transaction`)}
            />
          )}
        </SimpleGrid>
        <SimpleGrid cols={3} spacing="sm">
          <TextInput
            label="Time-out"
            placeholder="No limit"
            description="Such as 45s, 30m or 2h"
            {...draft.optionalText(`${at}.timeout`)}
          />
          <NumberInput
            label="Retries"
            placeholder="None"
            allowDecimal={false}
            allowNegative={false}
            maxLength={4}
            value={step.retries || ""}
            error={draft.errorAt(`${at}.retries`)}
            onChange={(retries) => draft.set(`${at}.retries`, Number(retries))}
          />
          <TextInput label="Delay before a retry" placeholder="None" {...draft.optionalText(`${at}.retry_delay`)} />
        </SimpleGrid>
      </Section>
      <TextInput label="Description" placeholder="Optional" {...draft.text(`${at}.description`)} />
    </Pane>
  );
}

function WaitsFor({ draft, position }: Pick<StepFormProps, "draft" | "position">): ReactNode {
  const steps = draft.value.step;
  const later = downstream(steps, position);
  const waitsFor = steps[position]?.waitsFor ?? [];
  return (
    <MultiSelect
      label="Runs after"
      description="Steps that do not wait for each other run side by side"
      placeholder={waitsFor.length === 0 ? "Nothing: it starts at once" : undefined}
      nothingFoundMessage="No other step can come before this one"
      searchable
      hidePickedOptions
      comboboxProps={{ keepMounted: false }}
      limit={100}
      data={steps.flatMap((step, at) => (later.has(at) ? [] : { value: String(at), label: labelOf(step, at) }))}
      value={waitsFor.map(String)}
      error={draft.errorAt(`step.${position}.after`)}
      onChange={(chosen) =>
        draft.set(
          `step.${position}.waitsFor`,
          chosen.map(Number).sort((a, b) => a - b),
        )
      }
    />
  );
}

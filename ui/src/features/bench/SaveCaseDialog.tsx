import { Checkbox, Input, Stack, TextInput } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import type { TestCase, Trial, Tried } from "@/api";
import { saveDefinition } from "@/app/saveDefinition";
import { FormModal, formatCount, Notice, notifySuccess, STATUSES, useDraft } from "@/components";
import { caseLink, observed, type SavedCase } from "./cases";

interface SaveCaseDialogProps {
  trial: Trial;
  tried: Tried;
  opened: SavedCase | undefined;
  /** Present when the step has unsaved edits. A case always runs the saved step. */
  saveStep: (() => Promise<boolean>) | undefined;
  onSaved: () => void;
  onClose: () => void;
}

const listed = (values: Record<string, unknown>, join: string): string =>
  Object.entries(values)
    .map(([name, value]) => (join === " " ? `${value} ${name}` : `${name}${join}${value}`))
    .join(", ");

export function SaveCaseDialog({ trial, tried, opened, saveStep, onSaved, onClose }: SaveCaseDialogProps): ReactNode {
  const navigate = useNavigate();
  const seen = observed(tried);
  const isWhole = tried.query !== null && tried.query.total_rows === tried.query.rows.length;
  const [saved] = useState({ name: opened?.value.name ?? "", error: true, rows: true, outputs: true, returns: true });
  const draft = useDraft({
    saved,
    onSave: async (form): Promise<TestCase> => {
      if (saveStep && !(await saveStep())) throw new Error("The step could not be saved, so the case was not either.");
      const keepsQuery = form.returns && isWhole;
      const value: TestCase = {
        name: form.name.trim(),
        process: trial.process,
        step: trial.step.name,
        setup: trial.setup,
        parameters: trial.set,
        watch: trial.watch,
        outcome: seen.outcome,
        error: form.error ? seen.error : null,
        rows: form.rows ? seen.rows : {},
        outputs: form.outputs ? seen.outputs : {},
        query: keepsQuery ? trial.query : null,
        returns: keepsQuery ? seen.returns : [],
      };
      const replaces = opened ? { name: opened.value.name, version: opened.version } : null;
      await saveDefinition({ definition: { kind: "test", value }, replaces });
      return value;
    },
    onSaved: (value) => {
      notifySuccess(`Saved the test case ${value.name}`);
      onSaved();
      onClose();
      void navigate(caseLink(value));
    },
  });
  const [rows, outputs] = [listed(seen.rows, " "), listed(seen.outputs, " = ")];
  return (
    <FormModal title={opened ? "Update the test case" : "Save as a test case"} draft={draft} onClose={onClose}>
      <TextInput label="Name" placeholder="What this shows, as a sentence" data-autofocus {...draft.text("name")} />
      <Input.Wrapper label="Each time, expect" labelElement="div">
        <Stack gap={8} mt={6}>
          <Checkbox checked readOnly disabled label={`The outcome: ${STATUSES[seen.outcome].label.toLowerCase()}`} />
          {seen.error !== null && <Checkbox label={`Error ${seen.error}`} {...draft.flag("error")} />}
          {rows && <Checkbox label={`Rows: ${rows}`} {...draft.flag("rows")} />}
          {outputs && <Checkbox label={`Outputs: ${outputs}`} {...draft.flag("outputs")} />}
          {isWhole && (
            <Checkbox label={`The query's ${formatCount(seen.returns.length, "row")}`} {...draft.flag("returns")} />
          )}
        </Stack>
      </Input.Wrapper>
      {saveStep && <Notice>Your edit of the step is saved too, since a case runs the saved step.</Notice>}
    </FormModal>
  );
}

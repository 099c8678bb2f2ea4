import { NumberInput, Select, SimpleGrid, Stack, Switch, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useMemo, useState } from "react";
import type { FileMode } from "@/api";
import { type FileSample, useOperation } from "@/api";
import type { StepFormProps } from "@/app/stepKinds";
import { PathInput, Section } from "@/components";
import { KeysInput } from "../loads/MergeForm";
import { TablePicker } from "../processes/forms/pickers";
import { stepFields } from "../processes/forms/stepFields";
import { FormatFields } from "./FormatFields";
import { Sample } from "./Sample";
import { type FileStep, ownSettings, suggestFrom } from "./settings";

const MODES = [
  { value: "append", label: "Add its rows" },
  { value: "replace", label: "Replace all rows" },
  { value: "merge", label: "Be merged by key" },
];

export default function FileForm(props: StepFormProps<FileStep>): ReactNode {
  const { step, onChange, errorAt, connection } = props;
  const fields = stepFields(props);
  const [path, setPath] = useState<string | null>(null);
  // As text, because only a real change should read the file again.
  const [settled] = useDebouncedValue(JSON.stringify({ connection, path, step: ownSettings(step) }), 250);
  const sample = useMemo(() => JSON.parse(settled) as FileSample, [settled]);
  const preview = useOperation("preview_file", sample, { live: false, keepPrevious: true });

  return (
    <Stack gap="sm">
      <TextInput
        label="Files"
        placeholder="Pick a sample file below, or type a path"
        description="A folder and a name such as Customer_*.csv. Files load in name order"
        spellCheck={false}
        {...fields.text("pattern")}
      />
      <SimpleGrid cols={2} spacing="sm">
        <TablePicker connection={connection} {...fields.text("table")} />
        <Select
          label="Each file will"
          data={MODES}
          allowDeselect={false}
          {...fields.choice("mode")}
          onChange={(mode) => props.onChange({ ...step, mode: mode as FileMode, keys: [], delete_missing: false })}
        />
      </SimpleGrid>
      {step.mode === "merge" && (
        <>
          <KeysInput connection={connection} table={step.table} {...fields.list("keys")} />
          <Switch label="Delete rows that the file lacks" {...fields.flag("delete_missing")} />
        </>
      )}
      <PathInput
        label="Archive folder"
        mode="folder"
        placeholder="None: loaded files stay, and are passed over"
        {...fields.optionalText("archive")}
      />
      <Sample
        step={step}
        sample={sample}
        preview={preview}
        onChange={onChange}
        onPick={(picked) => {
          setPath(picked);
          onChange(suggestFrom(picked, step));
        }}
      />
      <FormatFields {...props} preview={preview.data} />
      <Section title="Rules">
        <SimpleGrid cols={3} spacing="sm">
          <NumberInput
            label="Bad rows allowed"
            placeholder="None"
            description={step.max_rejects > 0 ? "They go to a rejects file" : "One refuses the file"}
            allowDecimal={false}
            allowNegative={false}
            maxLength={9}
            value={step.max_rejects || ""}
            error={errorAt("max_rejects")}
            onChange={(count) => onChange({ ...step, max_rejects: Number(count) })}
          />
          <TextInput
            label="Unchanged for"
            placeholder="5s"
            description="Before a file is loaded"
            {...fields.optionalText("settle")}
          />
          <TextInput
            label="File type"
            placeholder={step.name}
            description="Shown in the list of files"
            {...fields.optionalText("file_type")}
          />
        </SimpleGrid>
        <SimpleGrid cols={2} spacing="sm">
          <Switch
            label="A file is required"
            description={step.required ? "Without one the step fails" : "Without one there is no work"}
            {...fields.flag("required")}
          />
          {(step.mode === "replace" || step.delete_missing) && (
            <Switch
              label="Allow an empty file"
              description={step.allow_empty ? "It empties the table" : "It is refused, and the table is kept"}
              {...fields.flag("allow_empty")}
            />
          )}
        </SimpleGrid>
      </Section>
    </Stack>
  );
}

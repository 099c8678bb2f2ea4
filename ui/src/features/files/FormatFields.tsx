import { Autocomplete, Select, SimpleGrid, Switch, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { FilePreview } from "@/api";
import type { StepFormProps } from "@/app/stepKinds";
import { Section } from "@/components";
import { stepFields } from "../processes/forms/stepFields";
import { escaped, type FileStep } from "./settings";

const SEPARATORS = [",", ";", "\\t", "|"];
const ENCODINGS = ["utf-8", "windows-1252", "windows-1250", "windows-1251", "utf-16le", "shift_jis", "gbk"];
const DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y"];
const DECIMALS = [
  { value: ".", label: "Point: 1,480.50" },
  { value: ",", label: "Comma: 1.480,50" },
];

export function FormatFields({
  preview,
  ...props
}: StepFormProps<FileStep> & { preview: FilePreview | null | undefined }): ReactNode {
  const { step, onChange } = props;
  const fields = stepFields(props);
  const isText = !preview?.sheet;
  const isWorkbook = !isText || step.sheet !== null || /\.xls.?$/i.test(step.pattern);
  return (
    <Section title="Format" description="Automatic settings are worked out from each file">
      <SimpleGrid cols={3} spacing="sm">
        {isWorkbook && (
          <Autocomplete
            label="Sheet"
            placeholder="The first"
            data={preview?.sheets ?? []}
            {...fields.optionalText("sheet")}
          />
        )}
        {isText && (
          <>
            <Autocomplete
              label="Separator"
              placeholder="Automatic"
              data={SEPARATORS}
              {...fields.optionalText("separator")}
              value={escaped(step.separator ?? "")}
            />
            <TextInput label="Quote" placeholder="None" maxLength={1} {...fields.text("quote")} />
            <TextInput
              label="Row separator"
              placeholder="Any line end"
              {...fields.optionalText("row_separator")}
              value={escaped(step.row_separator ?? "")}
            />
            <Autocomplete label="Encoding" placeholder="utf-8" data={ENCODINGS} {...fields.optionalText("encoding")} />
          </>
        )}
        <Select
          label="Decimal mark"
          placeholder="Automatic"
          data={DECIMALS}
          clearable
          clearButtonProps={{ "aria-label": "Clear the decimal mark" }}
          {...fields.choice("decimal")}
        />
        <Autocomplete
          label="Date format"
          placeholder="Automatic"
          data={DATE_FORMATS}
          {...fields.optionalText("date_format")}
        />
        <TextInput label="Text for NULL" placeholder="Only an empty field" {...fields.optionalText("null")} />
      </SimpleGrid>
      <Switch
        label="It has a header"
        description={step.header ? "Columns are matched by name" : "Columns are matched by position"}
        checked={step.header}
        onChange={({ currentTarget }) =>
          onChange({ ...step, header: currentTarget.checked, columns: [], rename: {}, ignore: [] })
        }
      />
    </Section>
  );
}

import { Select, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { links } from "@/app/location";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { TextLink } from "@/components";
import { NEW_REPORT } from "./finding";

export default function ReportStepForm({ step, onChange, errorAt }: StepFormProps<StepOf<"report">>): ReactNode {
  const reports = useOperation("list_reports", null).data ?? [];
  return (
    <Stack gap="xs">
      <Select
        label="Report"
        placeholder="Pick a report"
        description="Its queries get this process's parameters in place of its own"
        nothingFoundMessage="No report matches"
        searchable
        limit={200}
        data={reports.map(({ code, name }) => ({ value: code, label: name === code ? code : `${name} (${code})` }))}
        value={step.report || null}
        error={errorAt("report")}
        onChange={(report) => onChange({ ...step, report: report ?? "" })}
      />
      <Text size="xs">
        <TextLink target={step.report ? links.reports(step.report) : NEW_REPORT}>
          {step.report ? `Open ${step.report}` : "Create a report"}
        </TextLink>
      </Text>
    </Stack>
  );
}

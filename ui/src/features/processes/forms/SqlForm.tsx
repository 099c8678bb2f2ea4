import type { ReactNode } from "react";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { SqlEditor } from "@/components";
import { stepFields } from "./stepFields";
import { useCompletion } from "./useCompletion";

export default function SqlForm(props: StepFormProps<StepOf<"sql">>): ReactNode {
  return (
    <SqlEditor
      label="SQL"
      height="max(240px, 38vh)"
      description="Write :name for a parameter of the process. Ctrl+Space completes tables and columns"
      {...useCompletion(props.connection, props.step.sql)}
      {...stepFields(props).text("sql")}
    />
  );
}

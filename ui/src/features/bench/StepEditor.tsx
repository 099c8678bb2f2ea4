import type { ReactNode } from "react";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { STEP_KINDS } from "@/app/stepRegistry";
import { Pane, SqlEditor } from "@/components";
import type { LineError } from "@/components/sql/extensions";
import { useCompletion } from "../processes/forms/useCompletion";

type StepEditorProps = StepFormProps & { lineError: LineError | null };

/** A step that is only SQL gets the whole panel. Any other kind shows the process editor's own form. */
export function StepEditor({ lineError, ...props }: StepEditorProps): ReactNode {
  const { step } = props;
  if (step.kind === "sql") return <SqlPanel {...props} step={step} lineError={lineError} />;
  const Form = STEP_KINDS.find(({ kind }) => kind === step.kind)?.Form;
  return <Pane>{Form && <Form {...props} />}</Pane>;
}

function SqlPanel({ step, onChange, connection, lineError }: StepEditorProps & { step: StepOf<"sql"> }): ReactNode {
  return (
    <SqlEditor
      label="SQL"
      {...useCompletion(connection, step.sql)}
      value={step.sql}
      onChange={(sql) => onChange({ ...step, sql })}
      lineError={lineError}
    />
  );
}

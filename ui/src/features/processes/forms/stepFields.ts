import type { Step } from "@/api";
import type { StepFormProps } from "@/app/stepKinds";
import { bindFields, type Fields } from "@/components/form/fields";
import { getAt, setAt } from "@/components/form/paths";

/** A draft's binders, for the form of one kind of step. */
export function stepFields<Edited extends Step>({ step, onChange, errorAt }: StepFormProps<Edited>): Fields<Edited> {
  return bindFields<Edited>(
    (path) => getAt(step, path),
    (path, value) => onChange(setAt(step, path, value)),
    errorAt,
  );
}

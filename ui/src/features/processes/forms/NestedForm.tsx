import type { ReactNode } from "react";
import { links } from "@/app/location";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { TextLink } from "@/components";
import { ProcessSelect } from "../fields";
import { stepFields } from "./stepFields";

export default function NestedForm(props: StepFormProps<StepOf<"process">>): ReactNode {
  const { process } = props.step;
  const description = (
    <>
      It gets a run of its own, and the parameters that were set for this run.{" "}
      {process && (
        <TextLink target={links.process(process)} underline="always">
          Open {process}
        </TextLink>
      )}
    </>
  );
  return (
    <ProcessSelect
      label="Process to run"
      except={props.process}
      description={description}
      {...stepFields(props).choice("process")}
      value={process || null}
    />
  );
}

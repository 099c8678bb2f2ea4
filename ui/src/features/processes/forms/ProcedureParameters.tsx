import { Checkbox, Stack, Text, TextInput } from "@mantine/core";
import { IconAdjustments, IconTrash } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { ArgumentSettings, Direction, ProcedureInfo, ProcedureParameter } from "@/api";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { IconButton } from "@/components";
import { argumentOf, explainSpecial, parameterKey, type Special, scalarOf, settingsOf } from "./arguments";
import classes from "./ProcedureParameters.module.css";

const DIRECTIONS: Record<Direction, string> = { in: "input", out: "output", in_out: "input and output" };

type Props = StepFormProps<StepOf<"procedure">> & {
  /** Undefined while the database has not described the procedure. */
  info: ProcedureInfo | undefined;
};

/** A row for each parameter in the signature, then any others that the step gives a value. */
export function ProcedureParameters({ step, onChange, errorAt, info }: Props): ReactNode {
  const signature = info?.procedure.parameters.filter(({ name }) => name !== "") ?? [];
  const given = Object.keys(step.parameters);
  const known = new Set(signature.map(({ name }) => parameterKey(name)));
  const spelling = (name: string): string => given.find((own) => parameterKey(own) === parameterKey(name)) ?? name;
  const rows = [
    ...signature.map((parameter) => ({ name: spelling(parameter.name), parameter })),
    ...given.filter((name) => !known.has(parameterKey(name))).map((name) => ({ name, parameter: undefined })),
  ];

  function change(name: string, settings: ArgumentSettings): void {
    const entries = Object.entries({ ...step.parameters, [name]: argumentOf(settings) });
    const kept = entries.flatMap(([own, argument]) => (argument === null ? [] : [[own, argument] as const]));
    onChange({ ...step, parameters: Object.fromEntries(kept) });
  }

  if (rows.length === 0) {
    return (
      <Text c="dimmed" p="md">
        This procedure takes none.
      </Text>
    );
  }
  return rows.map(({ name, parameter }) => (
    <ParameterRow
      key={parameterKey(name)}
      name={parameter?.name ?? name}
      parameter={parameter}
      special={parameter && info?.special.includes(parameter.name) ? explainSpecial(name) : undefined}
      settings={settingsOf(given.includes(name) ? step.parameters[name] : undefined)}
      error={errorAt(`parameters.${name}`) ?? (info && !parameter ? "The procedure has no such parameter" : undefined)}
      onChange={(settings) => change(name, settings)}
    />
  ));
}

interface RowProps {
  name: string;
  parameter: ProcedureParameter | undefined;
  special: Special | undefined;
  settings: ArgumentSettings;
  error: string | undefined;
  onChange: (settings: ArgumentSettings) => void;
}

function withoutValue({ parameter, special }: RowProps): string {
  if (special) return "Automatic";
  if (parameter?.default != null) return `Default: ${parameter.default}`;
  return parameter?.direction === "in" ? "Required, unless the process has this parameter" : "None";
}

function ParameterRow(props: RowProps): ReactNode {
  const { name, parameter, special, settings, error, onChange } = props;
  const [showsOptions, showOptions] = useState(
    typeof argumentOf(settings) === "object" && argumentOf(settings) !== null,
  );
  const { type_name: type = "", direction = "in_out" } = parameter ?? {};
  const seedNote = settings.override ? "Passed in every run" : "First value; later runs get what it last returned";
  const onlyOutput = direction === "out" && (special?.meaning ?? "Saved after each run");
  const explanation = special?.fixed ? special.meaning : onlyOutput;
  return (
    <div className={classes.row}>
      <div>
        <div className={classes.name}>{name}</div>
        <Text size="xs" c="dimmed">
          {parameter && `${type}, ${DIRECTIONS[direction]}`}
        </Text>
      </div>
      {explanation ? (
        <Text c="dimmed" py={6}>
          {explanation}
        </Text>
      ) : (
        <TextInput
          aria-label={`Value of ${name}`}
          placeholder={withoutValue(props)}
          description={special?.meaning ?? (parameter?.direction === "in_out" ? seedNote : undefined)}
          value={String(settings.value ?? "")}
          error={error}
          onChange={(event) => onChange({ ...settings, value: scalarOf(event.currentTarget.value, type) })}
        />
      )}
      {!parameter && (
        <IconButton icon={IconTrash} label={`Remove ${name}`} onClick={() => onChange(settingsOf(undefined))} />
      )}
      {parameter && !special?.fixed && (
        <IconButton
          icon={IconAdjustments}
          label={`Options for ${name}`}
          aria-expanded={showsOptions}
          variant={showsOptions ? "light" : "subtle"}
          onClick={() => showOptions(!showsOptions)}
        />
      )}
      {showsOptions && (
        <Stack gap="xs" className={classes.options}>
          {direction !== "out" && (
            <Checkbox
              label="Override the saved value with this one"
              checked={settings.override}
              onChange={(event) => onChange({ ...settings, override: event.currentTarget.checked })}
            />
          )}
          <Checkbox
            label="Share the saved value with the other steps"
            checked={settings.scope === "global"}
            onChange={(event) => onChange({ ...settings, scope: event.currentTarget.checked ? "global" : "local" })}
          />
          {direction !== "in" && (
            <TextInput
              label="No-work value"
              description="If it returns this, the steps after it are skipped"
              value={String(settings.no_work_value ?? "")}
              onChange={(event) => onChange({ ...settings, no_work_value: scalarOf(event.currentTarget.value, type) })}
            />
          )}
        </Stack>
      )}
    </div>
  );
}

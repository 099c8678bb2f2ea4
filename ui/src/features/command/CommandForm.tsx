import { Button, Group, Input, SimpleGrid, Stack, TagsInput, Textarea } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/api";
import { links } from "@/app/location";
import type { StepFormProps, StepOf } from "@/app/stepKinds";
import { IconButton, Notice, PathInput, TextLink } from "@/components";

const MONOSPACE = { input: { fontFamily: "var(--mantine-font-family-monospace)" } };

export default function CommandForm({ step, onChange, errorAt }: StepFormProps<StepOf<"command">>): ReactNode {
  return (
    <Stack gap="sm">
      <Refusal program={step.program} />
      <PathInput
        label="Program"
        mode="open"
        description="A path, or a name on the PATH of the machine that runs the process"
        value={step.program}
        error={errorAt("program")}
        onChange={(program) => onChange({ ...step, program })}
      />
      <Arguments
        values={step.arguments}
        error={errorAt("arguments")}
        onChange={(values) => onChange({ ...step, arguments: values })}
      />
      <SimpleGrid cols={2} spacing="sm">
        <PathInput
          label="Working folder"
          mode="folder"
          placeholder="The runner's"
          value={step.folder ?? ""}
          error={errorAt("folder")}
          onChange={(folder) => onChange({ ...step, folder: folder || null })}
        />
        <SuccessCodes
          codes={step.success_codes}
          error={errorAt("success_codes")}
          onChange={(success_codes) => onChange({ ...step, success_codes })}
        />
      </SimpleGrid>
    </Stack>
  );
}

function Refusal({ program }: { program: string }): ReactNode {
  const here = useOperation("command_permission", null).data;
  if (!here || (here.allowed && (here.programs.length === 0 || here.programs.includes(program.trim())))) return null;
  return (
    <Notice tone="yellow">
      This computer does not allow {here.allowed ? "this program" : "command steps"}, so a run from here fails at this
      step.{" "}
      <TextLink target={links.settings("commands")} underline="always">
        Change that in Settings
      </TextLink>
    </Notice>
  );
}

interface ArgumentsProps {
  values: string[];
  error: string | undefined;
  onChange: (values: string[]) => void;
}

function Arguments({ values, error, onChange }: ArgumentsProps): ReactNode {
  const [added, setAdded] = useState<number>();
  function addAt(index: number): void {
    setAdded(index);
    onChange([...values.slice(0, index), "", ...values.slice(index)]);
  }
  return (
    <Input.Wrapper
      label="Arguments"
      labelElement="div"
      description="One in each box, without quotes: no shell reads them. For a password write {secret:NAME}, and set DPF_SECRET_NAME where it runs"
      error={error}
    >
      <Stack gap={4} my={4}>
        {values.map((value, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: arguments have no identity but their place
          <Group key={`${index}:${index === added}`} gap={4} wrap="nowrap" align="start">
            <Textarea
              aria-label={`Argument ${index + 1}`}
              flex={1}
              autosize
              maxRows={14}
              spellCheck={false}
              autoFocus={index === added}
              styles={MONOSPACE}
              value={value}
              onChange={({ currentTarget }) =>
                onChange(values.map((own, at) => (at === index ? currentTarget.value : own)))
              }
            />
            <IconButton icon={IconPlus} label={`Insert before argument ${index + 1}`} onClick={() => addAt(index)} />
            <IconButton
              icon={IconX}
              label={`Remove argument ${index + 1}`}
              onClick={() => onChange(values.filter((_, at) => at !== index))}
            />
          </Group>
        ))}
        <Group>
          <Button size="xs" variant="default" leftSection={<IconPlus size={14} />} onClick={() => addAt(values.length)}>
            Add argument
          </Button>
        </Group>
      </Stack>
    </Input.Wrapper>
  );
}

interface SuccessCodesProps {
  codes: number[];
  error: string | undefined;
  onChange: (codes: number[]) => void;
}

function SuccessCodes({ codes, error, onChange }: SuccessCodesProps): ReactNode {
  const [refused, setRefused] = useState<string>();
  const isCode = (text: string): boolean => /^-?\d+$/.test(text) && Number(text) === (Number(text) | 0);
  return (
    <TagsInput
      label="Exit codes for success"
      splitChars={[",", " "]}
      value={codes.map(String)}
      error={refused === undefined ? error : `${refused} is not an exit code`}
      onChange={(texts) => {
        setRefused(texts.find((text) => !isCode(text)));
        onChange([...new Set(texts.filter(isCode).map(Number))]);
      }}
    />
  );
}

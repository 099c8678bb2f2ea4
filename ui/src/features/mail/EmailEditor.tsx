import { Button, Group, Textarea, TextInput, Tooltip } from "@mantine/core";
import { type ReactNode, useRef } from "react";
import { flushSync } from "react-dom";
import { type Email, useOperation } from "@/api";
import { AudienceInput } from "./AudienceInput";

/** Lists need a loop to be of any use. */
const SNIPPETS: Record<string, string> = {
  steps: "{% for s in steps %}{{ s.name }}: {{ s.status }}\n{% endfor %}",
  data_errors: "{% for e in data_errors %}{{ e.place }}: {{ e.rows }} rows\n{% endfor %}",
  parameters: "{% for name in parameters %}{{ name }} = {{ parameters[name] }}\n{% endfor %}",
};

interface EmailEditorProps {
  email: Email;
  onChange: (email: Email) => void;
  errorAt: (path: string) => string | undefined;
}

export function EmailEditor({ email, onChange, errorAt }: EmailEditorProps): ReactNode {
  const variables = useOperation("email_variables", null, { live: false }).data ?? [];
  const inputs = { subject: useRef<HTMLInputElement>(null), body: useRef<HTMLTextAreaElement>(null) };
  const lastUsed = useRef<keyof typeof inputs>("body");

  function insert(name: string): void {
    const field = SNIPPETS[name] ? "body" : lastUsed.current;
    const input = inputs[field].current;
    if (!input) return;
    const snippet = SNIPPETS[name] ?? `{{ ${name} }}`;
    const before = input.value.slice(0, input.selectionStart ?? undefined) + snippet;
    const after = input.value.slice(input.selectionEnd ?? input.value.length);
    flushSync(() => onChange({ ...email, [field]: before + after }));
    input.focus();
    input.setSelectionRange(before.length, before.length);
  }

  const bind = (field: keyof typeof inputs) => ({
    value: email[field] ?? "",
    error: errorAt(field),
    onFocus: (): void => {
      lastUsed.current = field;
    },
    onChange: (event: { currentTarget: { value: string } }): void =>
      onChange({ ...email, [field]: event.currentTarget.value || null }),
  });

  return (
    <>
      <AudienceInput value={email} onChange={(audience) => onChange({ ...email, ...audience })} errorAt={errorAt} />
      <TextInput ref={inputs.subject} label="Subject" placeholder="The standard subject" {...bind("subject")} />
      <Textarea
        ref={inputs.body}
        label="Body"
        placeholder="The standard text"
        autosize
        minRows={2}
        maxRows={12}
        {...bind("body")}
      />
      <Group gap={4} role="group" aria-label="Insert a variable">
        {variables.map(({ name, meaning }) => (
          <Tooltip key={name} label={meaning}>
            <Button variant="default" size="compact-xs" ff="monospace" fw={400} onClick={() => insert(name)}>
              {name}
            </Button>
          </Tooltip>
        ))}
      </Group>
    </>
  );
}

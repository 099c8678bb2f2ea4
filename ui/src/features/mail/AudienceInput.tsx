import { Anchor, Group, Stack, TagsInput, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconUser, IconUsers } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/api";
import { formatNumber } from "@/components";

/** Each entry is a group's name or an address. */
export interface Audience {
  to: string[];
  cc: string[];
  bcc: string[];
}

interface AudienceInputProps {
  value: Audience;
  onChange: (value: Audience) => void;
  /** Asked for "to", "cc" and "bcc". */
  errorAt: (path: string) => string | undefined;
}

export const FIELD_LABELS = { to: "To", cc: "Cc", bcc: "Bcc" } as const;

/** To, Cc and Bcc: search for groups and people, or type an address. */
export function AudienceInput({ value, onChange, errorAt }: AudienceInputProps): ReactNode {
  const [wantsCopies, setWantsCopies] = useState(false);
  const showsCopies = wantsCopies || value.cc.length + value.bcc.length > 0;
  const fields = showsCopies ? (["to", "cc", "bcc"] as const) : (["to"] as const);

  function change(field: keyof Audience, entries: string[]): void {
    if (field !== "to") setWantsCopies(true);
    // Naming someone in one list takes them out of the others.
    const taken = new Set(entries.map((entry) => entry.toLowerCase()));
    const others = (list: string[]): string[] => list.filter((entry) => !taken.has(entry.toLowerCase()));
    onChange({ to: others(value.to), cc: others(value.cc), bcc: others(value.bcc), [field]: entries });
  }

  return (
    <Stack gap="xs">
      {fields.map((field) => (
        <EntriesInput
          key={field}
          label={FIELD_LABELS[field]}
          value={value[field]}
          error={errorAt(field)}
          onChange={(entries) => change(field, entries)}
        />
      ))}
      {!showsCopies && (
        <Anchor component="button" type="button" size="xs" w="fit-content" onClick={() => setWantsCopies(true)}>
          Add Cc or Bcc
        </Anchor>
      )}
    </Stack>
  );
}

interface EntriesInputProps {
  label: string;
  value: string[];
  error?: string;
  onChange: (entries: string[]) => void;
  /** Without groups. */
  onlyPeople?: boolean;
}

/** `Name <address>`, as mail programs copy it, stands for the address. */
const bare = (entry: string): string => entry.match(/<([^<>]+@[^<>]+)>/)?.[1] ?? entry;

export function EntriesInput({ label, value, error, onChange, onlyPeople = false }: EntriesInputProps): ReactNode {
  const [search, setSearch] = useState("");
  const [isFocused, setFocused] = useState(false);
  const [asked] = useDebouncedValue(search.trim(), 120);
  const { data } = useOperation("suggest_audience", isFocused ? asked : undefined, { keepPrevious: true });
  const groups = onlyPeople ? [] : (data?.groups ?? []);
  const details = new Map([
    ...groups.map(
      ({ name, members }) => [name, `${formatNumber(members)} ${members === 1 ? "person" : "people"}`] as const,
    ),
    ...(data?.people ?? []).map(({ address, name }) => [address, name] as const),
  ]);
  // The last answer stays while the next one loads; what no longer matches must not be picked meanwhile.
  const matches = (entry: string): boolean =>
    `${entry}\n${details.get(entry)}`.toLowerCase().includes(search.trim().toLowerCase());

  return (
    <TagsInput
      label={label}
      placeholder={
        value.length > 0 ? undefined : onlyPeople ? "A person or an address" : "A group, a person or an address"
      }
      value={value}
      error={error}
      data={[...details.keys()].filter(matches)}
      filter={({ options }) => options}
      splitChars={[";", ","]}
      searchValue={search}
      onSearchChange={setSearch}
      onFocus={() => setFocused(true)}
      onChange={(entries) => onChange([...new Set(entries.map(bare))])}
      renderOption={({ option }) => {
        const entry = String(option.value);
        return (
          <Group gap="xs" wrap="nowrap" miw={0}>
            {entry.includes("@") ? <IconUser size={14} /> : <IconUsers size={14} />}
            <span>{entry}</span>
            <Text span inherit c="dimmed" truncate>
              {details.get(entry)}
            </Text>
          </Group>
        );
      }}
    />
  );
}

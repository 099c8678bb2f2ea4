import { ActionIcon, type ActionIconProps, TextInput, Tooltip } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { type Icon, IconSearch } from "@tabler/icons-react";
import type { MouseEventHandler, ReactNode } from "react";

interface IconButtonProps extends ActionIconProps {
  icon: Icon;
  /** Its tooltip and accessible name. */
  label: string;
  onClick?: MouseEventHandler<HTMLButtonElement>;
}

export function IconButton({ icon: Glyph, label, ...props }: IconButtonProps): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} {...props}>
        <Glyph size={16} />
      </ActionIcon>
    </Tooltip>
  );
}

interface SearchInputProps {
  label: string;
  defaultValue?: string;
  /** Called once typing pauses. */
  onSearch: (text: string) => void;
  width?: number | string;
}

export function SearchInput({ label, defaultValue, onSearch, width = 260 }: SearchInputProps): ReactNode {
  const search = useDebouncedCallback(onSearch, 150);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      defaultValue={defaultValue}
      leftSection={<IconSearch size={14} />}
      w={width}
      onChange={(event) => search(event.currentTarget.value.trim())}
    />
  );
}

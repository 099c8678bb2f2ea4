import { TextInput, type TextInputProps } from "@mantine/core";
import { IconFolderOpen } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type PathRequest, pickPath } from "@/api/window";
import { IconButton } from "./inputs";
import { notifyError } from "./notify";

interface PathInputProps extends Omit<TextInputProps, "value" | "onChange">, Omit<PathRequest, "title"> {
  label: string;
  value: string;
  onChange: (path: string) => void;
}

/** A path that can be typed, or picked in a native dialog. */
export function PathInput({ mode, extensions, fileName, onChange, ...props }: PathInputProps): ReactNode {
  async function browse(): Promise<void> {
    const path = await pickPath({ mode, title: props.label, extensions, fileName });
    if (path !== null) onChange(path);
  }
  return (
    <TextInput
      spellCheck={false}
      {...props}
      onChange={(event) => onChange(event.currentTarget.value)}
      rightSection={
        <IconButton
          icon={IconFolderOpen}
          label="Browse"
          size={24}
          disabled={props.disabled}
          onClick={() => browse().catch(notifyError)}
        />
      }
    />
  );
}

import { Autocomplete, type AutocompleteProps, Button, Group, Modal, Stack } from "@mantine/core";
import { type ReactNode, useEffect, useState } from "react";
import { useGroupSuggestions, usePeopleSuggestions } from "./queries";
import classes from "./recipients.module.css";

export function TwoLines({ first, second, large }: { first: string; second?: string; large?: boolean }): ReactNode {
  return (
    <div className={classes.lines} data-large={large} title={[first, second].filter(Boolean).join("\n")}>
      <div>{first}</div>
      {second && <div>{second}</div>}
    </div>
  );
}

type InputProps = AutocompleteProps & { value: string };

/** Suggests groups, and takes a new name too. */
export function GroupInput(props: InputProps): ReactNode {
  return <Autocomplete data={useGroupSuggestions(props.value)} openOnFocus={false} {...props} />;
}

/** Finds a person by name or address, and takes a new address too. */
export function PersonInput({ except, ...props }: InputProps & { except?: string }): ReactNode {
  const people = usePeopleSuggestions(props.value).filter(({ email }) => email !== except && email !== props.value);
  const names = new Map(people.map(({ email, name }) => [email, name]));
  return (
    <Autocomplete
      data={[...names.keys()]}
      filter={({ options }) => options}
      renderOption={({ option: { value } }) => (
        <TwoLines large first={names.get(value) || value} second={names.get(value) && value} />
      )}
      openOnFocus={false}
      spellCheck={false}
      {...props}
    />
  );
}

interface DialogProps {
  title: string;
  size?: number;
  action: string;
  ready: boolean;
  working: boolean;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog for an action, as opposed to a form that edits something stored. */
export function ActionDialog({ title, size = 440, ready, working, onClose, ...props }: DialogProps): ReactNode {
  // Mantine returns the focus only when a dialog closes while it stays mounted.
  const [opener] = useState(document.activeElement);
  useEffect(() => () => (opener as HTMLElement | null)?.focus(), [opener]);
  return (
    <Modal opened title={title} size={size} closeOnClickOutside={false} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (ready && !working) props.onSubmit();
        }}
      >
        <Stack gap="sm">
          {props.children}
          <Group gap="xs" mt="xs" justify="flex-end">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" disabled={!ready} loading={working}>
              {props.action}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

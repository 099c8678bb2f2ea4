import { Switch, TagsInput, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Recipient } from "@/api";
import { saveDefinition } from "@/app/saveDefinition";
import { FormModal, useDraft } from "@/components";
import { useGroupSuggestions } from "./queries";

type Editable = Required<Recipient> & { version: number | null };

const NEW_PERSON: Editable = { email: "", name: "", groups: [], active: true, version: null };

interface PersonFormProps {
  saved?: Editable;
  onSaved: (email: string) => void;
  onClose: () => void;
}

export function PersonForm({ saved = NEW_PERSON, onSaved, onClose }: PersonFormProps): ReactNode {
  const [typedGroup, setTypedGroup] = useState("");
  const draft = useDraft({
    needs: "recipient_admin",
    saved,
    onSave: ({ version: _, ...value }, { email, version }) =>
      saveDefinition({
        definition: { kind: "recipient", value },
        replaces: version === null ? null : { name: email, version },
      }),
    onSaved: (_, { email }) => onSaved(email.trim().toLowerCase()),
  });
  const isNew = saved.version === null;
  return (
    <FormModal title={isNew ? "Add a person" : "Edit person"} action={isNew ? "Add" : "Save"} {...{ draft, onClose }}>
      <TextInput
        label="Email address"
        description={isNew ? undefined : "A new address takes the old one's place on every list."}
        spellCheck={false}
        data-autofocus
        {...draft.text("email")}
      />
      <TextInput label="Name" {...draft.text("name")} />
      <TagsInput
        label="Groups"
        description="Choose a group, or type a new name and press Enter."
        data={useGroupSuggestions(typedGroup)}
        splitChars={[";"]}
        openOnFocus={false}
        searchValue={typedGroup}
        onSearchChange={setTypedGroup}
        {...draft.list("groups")}
      />
      <Switch
        label="Active"
        description="An inactive person keeps their lists and gets no mail."
        {...draft.flag("active")}
      />
    </FormModal>
  );
}

import { SimpleGrid, TagsInput, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schedule } from "@/api/bindings";
import type { Draft } from "@/components";

export function CalendarFields({ draft }: { draft: Draft<Schedule> }): ReactNode {
  return (
    <SimpleGrid cols={2} spacing="sm">
      <TextInput
        label="Last day"
        description="Empty for no end"
        placeholder="YYYY-MM-DD"
        {...draft.optionalText("end")}
      />
      <TagsInput
        label="Holidays"
        description="2027-03-26, or 12-25 for every year"
        placeholder="Type or paste days"
        splitChars={[",", ";", " ", "\n", "\r", "\t"]}
        {...draft.list("holidays")}
      />
    </SimpleGrid>
  );
}

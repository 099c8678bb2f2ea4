import { Checkbox, Group, Input, NumberInput, SegmentedControl, Select, SimpleGrid, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import type { DayType, Repeat, Schedule, Weekday } from "@/api/bindings";
import type { Draft } from "@/components";

type Mode = Repeat | "cron";
type Fields = { draft: Draft<Schedule> };

const WEEK: Weekday[] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_TYPES: DayType[] = ["day", "business_day", "weekday", "weekend_day", ...WEEK];
const MODES: Mode[] = ["daily", "weekly", "monthly", "once", "cron"];
const UNITS: Partial<Record<Mode, string>> = { daily: "days", weekly: "weeks", monthly: "months" };

const capitalised = (code: string): string => code.charAt(0).toUpperCase() + code.slice(1).replace("_", " ");
const options = (codes: string[]): { value: string; label: string }[] =>
  codes.map((value) => ({ value, label: capitalised(value) }));

function localDay(daysAhead: number): string {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() + daysAhead)).toISOString().slice(0, 10);
}

/** The engine refuses keys that belong to another mode, so they are cleared. */
function withMode(schedule: Schedule, mode: Mode): Schedule {
  const cleared: Schedule = {
    ...schedule,
    ...{ cron: null, interval: 1, weekdays: [], week_start: "monday", day: null, nth: null, day_type: null },
    start: schedule.repeat === "once" ? null : schedule.start,
  };
  if (mode === "cron") return { ...cleared, cron: "0 2 * * *", repeat: null, at: null, every: null, until: null };
  return {
    ...cleared,
    repeat: mode,
    at: schedule.at ?? (schedule.every === null ? "02:00" : null),
    ...(mode === "weekly" && { weekdays: WEEK.slice(0, 5) }),
    ...(mode === "monthly" && { day: 1 }),
    ...(mode === "once" && { start: localDay(1) }),
  };
}

export function WhenFields({ draft }: Fields): ReactNode {
  const zones = useOperation("time_zones", null, { live: false }).data ?? [draft.value.time_zone];
  const mode: Mode = draft.value.repeat ?? "cron";
  const unit = UNITS[mode];
  const interval = draft.number("interval");
  return (
    <>
      <Input.Wrapper label="Repeats" labelElement="div" error={draft.errorAt("repeat")}>
        <SegmentedControl
          aria-label="Repeats"
          fullWidth
          data={options(MODES)}
          value={mode}
          onChange={(chosen) => draft.update((schedule) => withMode(schedule, chosen as Mode))}
        />
      </Input.Wrapper>
      {mode === "weekly" && (
        <Checkbox.Group label="Days" {...draft.list("weekdays")}>
          <Group gap="md" mt={4}>
            {WEEK.map((day) => (
              <Checkbox key={day} value={day} label={capitalised(day).slice(0, 3)} />
            ))}
          </Group>
        </Checkbox.Group>
      )}
      {mode === "monthly" && <DayOfMonth draft={draft} />}
      {mode === "cron" ? (
        <TextInput
          label="Cron expression"
          description="Minute, hour, day, month, weekday. A sixth, leading field gives seconds."
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
          {...draft.text("cron")}
        />
      ) : (
        <TimeOfDay draft={draft} />
      )}
      <SimpleGrid cols={2} spacing="sm">
        <Select
          label="Time zone"
          searchable
          allowDeselect={false}
          limit={50}
          data={zones}
          {...draft.choice("time_zone")}
        />
        <Group gap="sm" grow align="flex-start">
          {unit && (
            <NumberInput
              label={`Every N ${unit}`}
              min={1}
              max={999}
              allowDecimal={false}
              {...interval}
              onChange={(count) => {
                interval.onChange(count);
                if (Number(count) > 1 && draft.value.start === null) draft.set("start", localDay(0));
              }}
            />
          )}
          <TextInput
            label={mode === "once" ? "Day" : "First day"}
            placeholder="YYYY-MM-DD"
            {...draft.optionalText("start")}
          />
        </Group>
        {mode === "weekly" && draft.value.interval > 1 && (
          <Select label="Weeks begin on" allowDeselect={false} data={options(WEEK)} {...draft.choice("week_start")} />
        )}
      </SimpleGrid>
    </>
  );
}

function DayOfMonth({ draft }: Fields): ReactNode {
  const { nth, day_type } = draft.value;
  function choose(chosen: string | null): void {
    const byNumber = chosen === "number";
    draft.set("nth", byNumber ? null : (chosen as Schedule["nth"]));
    draft.set("day_type", byNumber ? null : (day_type ?? "business_day"));
    draft.set("day", byNumber ? 1 : null);
  }
  return (
    <SimpleGrid cols={2} spacing="sm">
      <Select
        label="On the"
        allowDeselect={false}
        data={[{ value: "number", label: "Day numbered" }, ...options(["first", "second", "third", "fourth", "last"])]}
        value={nth ?? "number"}
        onChange={choose}
      />
      {nth === null ? (
        <NumberInput label="Day of the month" min={1} max={31} allowDecimal={false} {...draft.number("day")} />
      ) : (
        <Select label="Kind of day" allowDeselect={false} data={options(DAY_TYPES)} {...draft.choice("day_type")} />
      )}
    </SimpleGrid>
  );
}

function TimeOfDay({ draft }: Fields): ReactNode {
  const repeats = draft.value.every !== null;
  function setRepeats(chosen: string | null): void {
    const isWindow = chosen === "window";
    draft.set("every", isWindow ? "15m" : null);
    draft.set("at", isWindow ? null : (draft.value.at ?? "02:00"));
    draft.set("until", null);
  }
  return (
    <SimpleGrid cols={2} spacing="sm">
      <Select
        label="During the day"
        allowDeselect={false}
        data={[
          { value: "once", label: "At one time" },
          { value: "window", label: "Repeatedly" },
        ]}
        value={repeats ? "window" : "once"}
        onChange={setRepeats}
      />
      <Group gap="sm" grow align="flex-start" wrap="nowrap">
        {repeats && <TextInput label="Every" placeholder="15m" {...draft.text("every")} />}
        <TextInput label={repeats ? "From" : "At"} placeholder="00:00" {...draft.optionalText("at")} />
        {repeats && <TextInput label="Until" placeholder="23:59" {...draft.optionalText("until")} />}
      </Group>
    </SimpleGrid>
  );
}

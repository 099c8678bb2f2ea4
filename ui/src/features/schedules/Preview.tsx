import { Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useOperation } from "@/api";
import type { Schedule } from "@/api/bindings";
import { ErrorNotice, formatTime, Notice } from "@/components";
import classes from "./ScheduleEditor.module.css";

/** The schedule in a sentence, and its next times on the clock of its own zone. */
export function Preview({ schedule }: { schedule: Schedule }): ReactNode {
  const [settled] = useDebouncedValue(schedule, 150);
  const { data, error } = useOperation("preview_schedule", settled, { live: false, keepPrevious: true });
  const problems = new Set(data?.problems.map(({ message }) => message));
  return (
    <section className={classes.preview} aria-label="Next times">
      <ErrorNotice error={error} />
      {problems.size > 0 && <Notice tone="yellow">{[...problems].join("\n")}</Notice>}
      {data?.sentence && (
        <>
          <Text fw={600} aria-live="polite">
            {data.sentence}
          </Text>
          {data.times.length === 0 && <Notice tone="yellow">All of its due times are in the past.</Notice>}
          <ol className={classes.times}>
            {data.times.map(({ time, day, clock }) => (
              <li key={time} title={formatTime(time, "full")}>
                <span>{day}</span> <span>{clock}</span>
              </li>
            ))}
          </ol>
        </>
      )}
    </section>
  );
}

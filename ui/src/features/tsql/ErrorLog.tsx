import type { ReactNode } from "react";
import { type LoggedError, useOperation } from "@/api";
import { ErrorNotice, formatTime, ResultGrid, Section } from "@/components";

const COLUMNS: Record<string, (error: LoggedError) => string | number | null> = {
  Logged: (error) => formatTime(error.logged, "second"),
  Step: (error) => error.step_number,
  Number: (error) => error.number,
  Message: (error) => error.message,
  Procedure: (error) => error.program,
  Section: (error) => error.section,
  Line: (error) => error.line,
  Database: (error) => error.database,
  User: (error) => error.user,
};

export default function ErrorLog({ run }: { run: number }): ReactNode {
  const { data: errors = [], error } = useOperation("list_logged_errors", run);
  if (errors.length === 0) return <ErrorNotice error={error} />;
  const rows = errors.map((logged) => Object.values(COLUMNS).map((cell) => String(cell(logged) ?? "")));
  return (
    <Section title="Error log" description="What procedures reported through spERROR_LOG" flush>
      <ResultGrid label="Error log" columns={Object.keys(COLUMNS)} rows={rows} maxHeight={240} />
    </Section>
  );
}

import { Group, Kbd, Text } from "@mantine/core";
import { IconFlask } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Tried } from "@/api";
import { Duration, EmptyState, ErrorNotice, formatNumber, Notice, PageTabs, Pane, StatusBadge } from "@/components";
import classes from "../bench.module.css";
import type { TrialState } from "../useTrial";
import { Details } from "./Details";
import { ChangesSection, changeCount, ResultSection } from "./Grids";
import { Mismatches } from "./Mismatches";
import { WouldSend } from "./WouldSend";

interface ResultPanelProps {
  trial: TrialState;
  /** The open test case, which the result was compared with. */
  caseName: string | undefined;
}

export function ResultPanel({ trial: { since, last, error }, caseName }: ResultPanelProps): ReactNode {
  // The chosen tab stays from try to try, so that one key press shows the same thing again.
  const [tab, setTab] = useState<string>();
  if (since !== null) {
    return (
      <Group gap="sm" className={classes.strip} role="status">
        <StatusBadge status="running" label="Trying" />
        <Duration start={since} end={null} />
      </Group>
    );
  }
  if (error) {
    return (
      <Pane>
        <ErrorNotice error={error} />
      </Pane>
    );
  }
  if (!last) {
    return (
      <EmptyState icon={IconFlask} title={caseName ?? "See what this step would do"}>
        Press <Kbd>Ctrl</Kbd> <Kbd>Enter</Kbd> to try it against real data. Everything is rolled back.
      </EmptyState>
    );
  }
  const { tried } = last;
  return (
    <>
      <Summary tried={tried} caseName={caseName} />
      <PageTabs tabs={tabsFor(tried)} value={tab} onChange={setTab} />
    </>
  );
}

function Summary({ tried, caseName }: { tried: Tried; caseName: string | undefined }): ReactNode {
  const { error, mismatches } = tried;
  const counts = Object.entries(tried.rows).flatMap(([name, count]) => (count ? `${formatNumber(count)} ${name}` : []));
  const place = [error?.code && `Error ${error.code}`, error?.line && `line ${error.line}`].filter(Boolean).join(", ");
  return (
    <div className={classes.summary}>
      <Group gap="sm" className={classes.strip} role="status">
        <StatusBadge status={tried.status} />
        <Duration start={tried.started} end={tried.ended} />
        <Text flex={1}>{counts.join(", ") || tried.comment}</Text>
        {tried.rolled_back ? (
          <Text c="dimmed">Rolled back</Text>
        ) : (
          <StatusBadge status="warning" label="Changes kept" />
        )}
      </Group>
      {caseName && (
        <Notice
          banner
          tone={mismatches.length === 0 ? "green" : "red"}
          title={mismatches.length === 0 ? "Passed." : "Failed."}
        >
          {caseName}
        </Notice>
      )}
      {error && tried.status !== "cancelled" && (
        <Notice banner tone={tried.status === "warning" ? "yellow" : "red"} title={place && `${place}:`}>
          {[error.message, error.advice].filter(Boolean).join("\n")}
        </Notice>
      )}
      {[...tried.notes, ...(tried.inspection_error ? [tried.inspection_error] : [])].map((note) => (
        <Notice key={note} banner tone="yellow">
          {note}
        </Notice>
      ))}
    </div>
  );
}

/** The first one opens: whatever this try has most to say about. */
function tabsFor(tried: Tried): Parameters<typeof PageTabs>[0]["tabs"] {
  const { changes, results, query, mismatches, mail } = tried;
  const grids = [
    ...results.map((grid, index) => ({ title: `Result ${index + 1}`, grid })),
    ...(query ? [{ title: "Query afterwards", grid: query }] : []),
  ];
  const tabs: [string, number | undefined, ReactNode][] = [
    ["Differences", mismatches.length || undefined, mismatches.length > 0 && <Mismatches mismatches={mismatches} />],
    [
      "Changes",
      changes.reduce((sum, table) => sum + changeCount(table), 0),
      changes.length > 0 && changes.map((table) => <ChangesSection key={table.table} changes={table} />),
    ],
    ["Results", grids.length, grids.length > 0 && grids.map((one) => <ResultSection key={one.title} {...one} />)],
    ["Details", tried.messages.length || undefined, <Details key="details" tried={tried} />],
    ["Mail", mail.length, <WouldSend key="mail" mail={mail} />],
  ];
  return tabs
    .filter(([, , content]) => content)
    .map(([label, count, content]) => ({ id: label, label, count, content: <Pane>{content}</Pane> }));
}

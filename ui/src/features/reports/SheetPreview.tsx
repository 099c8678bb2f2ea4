import { Button, SegmentedControl, Text } from "@mantine/core";
import { IconEye, IconHourglass } from "@tabler/icons-react";
import { type ReactNode, useEffect, useState } from "react";
import { call, type ReportPreview, type SheetPreview as Rows } from "@/api";
import { toApiError } from "@/api/errors";
import { Duration, EmptyState, formatCount, Notice, notifyError, Pane, ResultGrid, Toolbar } from "@/components";
import { type EditedReport, toReport } from "./useReportDraft";

interface Preview {
  result: ReportPreview | undefined;
  /** When the query began, while it is running. */
  since: number | undefined;
  start: () => void;
  cancel: () => void;
}

/** Starting again, cancelling and leaving the sheet all stop the query. */
export function usePreview(edited: EditedReport, sheet: number): Preview {
  const [asked, ask] = useState<{ edited: EditedReport; since: number }>();
  const [result, setResult] = useState<ReportPreview>();

  useEffect(() => {
    if (!asked) return;
    const ticket = `${asked.since}-${Math.random()}`;
    let isWanted = true;
    const read = async (): Promise<ReportPreview> =>
      call("preview_report", { report: toReport(asked.edited), sheet, ticket });
    void read()
      .catch(
        (thrown: unknown): ReportPreview => ({ outcome: "failed", message: toApiError(thrown).message, line: null }),
      )
      .then((answer) => {
        if (!isWanted) return;
        isWanted = false;
        setResult(answer);
        ask(undefined);
      });
    return () => {
      if (isWanted) call("cancel_report_preview", ticket).catch(notifyError);
      isWanted = false;
    };
  }, [asked, sheet]);

  function start(): void {
    setResult(undefined);
    ask({ edited, since: Date.now() });
  }
  return { result, since: asked?.since, start, cancel: () => ask(undefined) };
}

export function SheetPreview({ preview: { result, since, cancel } }: { preview: Preview }): ReactNode {
  if (since !== undefined) {
    const stop = (
      <Button variant="default" onClick={cancel}>
        Cancel preview
      </Button>
    );
    return (
      <EmptyState icon={IconHourglass} title="Reading rows" action={stop}>
        <Duration start={since} end={null} />
      </EmptyState>
    );
  }
  if (result?.outcome === "rows") return <Results {...result.preview} />;
  if (result?.outcome === "failed") {
    return (
      <Pane>
        <Notice tone="red">{result.message}</Notice>
      </Pane>
    );
  }
  return (
    <EmptyState icon={IconEye} title="See this sheet's rows">
      Press Ctrl+Enter. A preview writes no file, sends no mail and changes no data.
    </EmptyState>
  );
}

function Results({ results, has_more: hasMore }: Rows): ReactNode {
  const [shown, show] = useState(0);
  const { columns = [], rows = [] } = results[shown] ?? {};
  const isCut = hasMore && shown === results.length - 1;
  return (
    <>
      <Toolbar>
        {results.length > 1 && (
          <SegmentedControl
            aria-label="Result"
            data={results.map((_, index) => ({ value: String(index), label: `Result ${index + 1}` }))}
            value={String(shown)}
            onChange={(index) => show(Number(index))}
          />
        )}
        <Text size="xs" c="dimmed" role="status">
          {isCut && "The first "}
          {formatCount(rows.length, "row")}
        </Text>
      </Toolbar>
      <ResultGrid key={shown} label="Preview" columns={columns} rows={rows} />
    </>
  );
}

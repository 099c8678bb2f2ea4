import type { ReactNode } from "react";
import { type Report, useOperation } from "@/api";
import { useSearchParam } from "@/app/location";
import { Loaded } from "@/components";
import { ReportEditor } from "./ReportEditor";
import { ReportList } from "./ReportList";
import { newSheet } from "./useReportDraft";

export default function ReportsPage(): ReactNode {
  const [code] = useSearchParam("code");
  const [isNew] = useSearchParam("new");
  if (code) return <SavedReport key={code} code={code} />;
  return isNew ? <NewReport /> : <ReportList />;
}

function SavedReport({ code }: { code: string }): ReactNode {
  const stored = useOperation("get_definition", { kind: "report", name: code });
  return (
    <Loaded query={stored}>
      {({ definition, version }) => <ReportEditor report={definition.value as Report} version={version} />}
    </Loaded>
  );
}

function NewReport(): ReactNode {
  const blanks = useOperation("blanks", null, { live: false });
  const connections = useOperation("list_connections", null);
  const blank = blanks.data?.definitions.find(({ kind }) => kind === "report")?.value as Report | undefined;
  // Among several databases, a guess could send out the wrong one's rows.
  const connection = connections.data?.length === 1 ? (connections.data[0]?.connection.name ?? "") : "";
  return (
    <Loaded query={blanks}>
      {() => blank && <ReportEditor report={{ ...blank, connection, sheet: [newSheet([])] }} version={null} />}
    </Loaded>
  );
}

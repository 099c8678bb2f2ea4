import { Button, Loader, SegmentedControl, Select, Text } from "@mantine/core";
import { IconFile, IconFolder, IconRefresh, IconTransferIn } from "@tabler/icons-react";
import { type ReactNode, useEffect } from "react";
import { type ImportRequest, type ImportSource, pickPath, useOperation } from "@/api";
import { links, useSearchParam } from "@/app/location";
import { EmptyState, ErrorState, LinkButton, notifyError, Page, Toolbar } from "@/components";
import { Review } from "./Review";

const SOURCES = [
  { value: "agent", label: "SQL Agent" },
  { value: "labkey", label: "LabKey" },
];

export default function ImportPage(): ReactNode {
  const [kind, setKind] = useSearchParam("source");
  const [connection, setConnection] = useSearchParam("connection");
  const [path, setPath] = useSearchParam("path");
  const [zone = Intl.DateTimeFormat().resolvedOptions().timeZone, setZone] = useSearchParam("zone");
  const connections = useOperation("list_connections", null).data?.map((found) => found.connection.name);
  const zones = useOperation("time_zones", null, { live: false }).data ?? [zone];

  const isLabKey = kind === "labkey";
  const files: ImportSource | undefined = path ? { kind: "labkey", files: [path] } : undefined;
  const source: ImportSource | undefined = isLabKey ? files : { kind: "agent" };
  const request = source && connection ? { source, connection, time_zone: zone } : undefined;

  async function choose(mode: "open" | "folder"): Promise<void> {
    const chosen = await pickPath({ mode, title: "Choose LabKey ETL files", extensions: ["xml"] });
    if (chosen !== null) setPath(chosen);
  }
  const chooser = (mode: "open" | "folder", label: string, icon: ReactNode): ReactNode => (
    <Button variant="default" leftSection={icon} onClick={() => choose(mode).catch(notifyError)}>
      {label}
    </Button>
  );
  const settings = (
    <Toolbar>
      <SegmentedControl
        aria-label="Source"
        size="xs"
        data={SOURCES}
        value={isLabKey ? kind : "agent"}
        onChange={setKind}
      />
      <Select
        aria-label="Connection"
        placeholder="Pick a connection"
        w={190}
        searchable
        allowDeselect={false}
        data={connections ?? []}
        value={connection ?? null}
        onChange={setConnection}
      />
      <Select
        aria-label="Time zone of the schedules"
        title="Time zone of the schedules"
        w={170}
        searchable
        allowDeselect={false}
        limit={50}
        data={zones}
        value={zone}
        onChange={setZone}
      />
      {isLabKey && chooser("open", "Choose a file", <IconFile size={14} />)}
      {isLabKey && chooser("folder", "Choose a folder", <IconFolder size={14} />)}
      {isLabKey && (
        <Text c="dimmed" truncate="start" flex={1} title={path}>
          {path?.split(/[\\/]/).at(-1)}
        </Text>
      )}
    </Toolbar>
  );
  const addConnection = <LinkButton target={links.settings("connections")}>Add a connection</LinkButton>;
  return (
    <Page title="Import" meta="From SQL Agent or LabKey">
      {settings}
      {request ? (
        <Reading key={JSON.stringify(request)} request={request} />
      ) : (
        <EmptyState
          icon={IconTransferIn}
          title={isLabKey ? "Bring in LabKey's ETL files" : "Bring in SQL Agent's jobs"}
          action={connections?.length === 0 && addConnection}
        >
          {isLabKey
            ? "Pick the connection that the ETL works on, and its XML file or a folder of them."
            : "Pick a connection to the server, and the server's time zone. msdb is only read."}{" "}
          You review what carries over before anything is imported, and schedules arrive paused.
        </EmptyState>
      )}
    </Page>
  );
}

function Reading({ request }: { request: ImportRequest }): ReactNode {
  const { data, error, isFetching, refetch } = useOperation("preview_import", request, { live: false });
  // The catalog may have changed since this was last shown.
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch]);
  if (error && !isFetching) return <ErrorState error={error} onRetry={refetch} />;
  if (!data) {
    return (
      <EmptyState
        icon={IconTransferIn}
        title="Reading…"
        action={<Loader size={20} color="gray" aria-label="Reading" />}
      >
        Nothing is changed yet.
      </EmptyState>
    );
  }
  const readAgain = (
    <Button variant="default" leftSection={<IconRefresh size={14} />} loading={isFetching} onClick={() => refetch()}>
      Read again
    </Button>
  );
  if (data.items.length === 0) {
    return (
      <EmptyState title="There are no jobs" action={readAgain}>
        SQL Agent has none on this server. Pick another connection.
      </EmptyState>
    );
  }
  return <Review request={request} report={data} readAgain={readAgain} onImported={refetch} />;
}

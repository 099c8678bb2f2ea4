import { SegmentedControl, Select } from "@mantine/core";
import { IconCode } from "@tabler/icons-react";
import { type ReactNode, useEffect, useState } from "react";
import { type TsqlFacts, useOperation } from "@/api";
import { toApiError } from "@/api/errors";
import { EmptyState, Loaded, Notice } from "@/components";
import { Script } from "./Script";

const KINDS = [
  { value: "driver", label: "Driver procedure" },
  { value: "step", label: "Step procedure" },
];

interface PartProps {
  process: string;
  facts: TsqlFacts;
  switcher: ReactNode;
}

function Driver({ process, facts, switcher }: PartProps): ReactNode {
  // It asks the steps' server about their procedures, so it is read again only for a new version.
  const query = useOperation("driver_script", process, { live: false });
  const { refetch } = query;
  // biome-ignore lint/correctness/useExhaustiveDependencies: the version is what makes the script stale
  useEffect(() => void refetch({ cancelRefetch: false }), [facts.version, refetch]);
  const refusal = query.error ? toApiError(query.error) : undefined;
  const obstacle = refusal?.kind === "invalid" && (
    <Notice banner tone="yellow">
      {`${refusal.message}\nSQL Agent can still start it with the dpf command, from a CmdExec job step.`}
    </Notice>
  );
  return (
    <Script
      label="Driver procedure"
      fileName={`spRUN_${process}`}
      query={query}
      obstacle={obstacle}
      advice="SQL Agent can run this process through this procedure, with no dpf involved. After you change the process it refuses to run, until you create it again."
    >
      {switcher}
    </Script>
  );
}

function StepTemplate({ process, facts, switcher }: PartProps): ReactNode {
  const [number, setNumber] = useState("1");
  const words = [process, facts.steps[Number(number) - 1] ?? "step"].join("_");
  const name = words.replace(/[^\p{L}\p{N}_]+/gu, "_").slice(0, 120);
  const query = useOperation("step_script", `dbo.${name}`, { live: false, keepPrevious: true });
  const byHand = ` Your own T-SQL calls it with @PROCESS_ID = ${facts.process_id}, @PROCESSSTEP_NUM = ${number}.`;
  return (
    <Script
      label="Step procedure"
      fileName={name}
      query={query}
      advice={`Add your work, create it beside your data, and name it in a procedure step.${facts.catalog_is_sql_server ? byHand : ""}`}
    >
      {switcher}
      {facts.steps.length > 0 && (
        <Select
          aria-label="Step"
          w={260}
          searchable
          limit={200}
          allowDeselect={false}
          data={facts.steps.map((step, index) => ({ value: String(index + 1), label: `${index + 1}. ${step}` }))}
          value={number}
          onChange={(chosen) => chosen && setNumber(chosen)}
        />
      )}
    </Script>
  );
}

export default function ProcessTab({ process }: { process: string }): ReactNode {
  const query = useOperation("tsql_facts", process);
  const [chosen, setChosen] = useState<string>();
  return (
    <Loaded query={query}>
      {(facts) => {
        if (!facts.catalog_is_sql_server && !facts.has_sql_server_connection) {
          return (
            <EmptyState icon={IconCode} title="This process does not use SQL Server">
              Give it a SQL Server connection to get a step procedure. With the catalog there too, you also get a driver
              procedure for SQL Agent.
            </EmptyState>
          );
        }
        const kind = chosen ?? (facts.catalog_is_sql_server ? "driver" : "step");
        const Part = kind === "driver" ? Driver : StepTemplate;
        const switcher = <SegmentedControl aria-label="Script" data={KINDS} value={kind} onChange={setChosen} />;
        return <Part process={process} facts={facts} switcher={switcher} />;
      }}
    </Loaded>
  );
}

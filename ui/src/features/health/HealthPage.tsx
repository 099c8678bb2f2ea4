import { Button, Text } from "@mantine/core";
import { IconRefresh } from "@tabler/icons-react";
import { type ReactNode, useEffect } from "react";
import { useOperation } from "@/api";
import { useSearchParam } from "@/app/location";
import { Loaded, Page, PageTabs, Time } from "@/components";
import { Problems } from "./Problems";
import { Unused } from "./Unused";

export default function HealthPage(): ReactNode {
  const health = useOperation("check_health", null, { live: false });
  const [tab, setTab] = useSearchParam("tab");
  const { refetch } = health;
  // Coming back from a repair should show its effect.
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch]);

  const meta = (
    <Text c="dimmed" role="status">
      {health.isFetching && "Checking every connection…"}
      {!health.isFetching && health.data && (
        <>
          Checked <Time relative value={new Date(health.dataUpdatedAt).toISOString()} />
        </>
      )}
    </Text>
  );
  const actions = (
    <Button
      variant="default"
      leftSection={<IconRefresh size={14} />}
      loading={health.isFetching}
      onClick={() => refetch()}
    >
      Check again
    </Button>
  );
  return (
    <Page title="Health" meta={meta} actions={actions}>
      <Loaded query={health}>
        {(findings) => {
          const problems = findings.filter(({ unused }) => !unused);
          const unused = findings.filter(({ unused }) => unused);
          const cleanUp = <Unused findings={unused} onChanged={() => refetch()} />;
          return (
            <PageTabs
              value={tab}
              onChange={setTab}
              tabs={[
                {
                  id: "problems",
                  label: "Problems",
                  count: problems.length,
                  content: <Problems findings={problems} />,
                },
                { id: "unused", label: "Unused", count: unused.length, content: cleanUp },
              ]}
            />
          );
        }}
      </Loaded>
    </Page>
  );
}

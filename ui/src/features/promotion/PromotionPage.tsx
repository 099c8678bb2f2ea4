import { Button, Select, Text } from "@mantine/core";
import { IconArrowBigUpLines, IconArrowRight } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type CatalogInfo, type KnownCatalog, useAction, useOperation } from "@/api";
import { links, useSearchParam } from "@/app/location";
import { EmptyState, EnvironmentBadge, LinkButton, Loaded, Page, PageTabs } from "@/components";
import { Counts } from "./Counts";
import { Definitions } from "./Definitions";

export default function PromotionPage(): ReactNode {
  return (
    <Loaded query={useOperation("startup", null)}>
      {({ current, known }) =>
        current && (
          <Promotion current={current} others={known.filter(({ location }) => location !== current.location)} />
        )
      }
    </Loaded>
  );
}

function Promotion({ current, others }: { current: CatalogInfo; others: KnownCatalog[] }): ReactNode {
  const [tab, setTab] = useSearchParam("tab");
  const [chosen, choose] = useSearchParam("to");
  const to = others.find(({ location }) => location === chosen)?.location;
  const destination = useOperation("describe_destination", to, { live: false });
  const isAmbiguous = (name: string): boolean => others.filter((other) => other.name === name).length > 1;

  const route = others.length > 0 && (
    <>
      <Text c="dimmed" truncate maw={220}>
        From {current.name}
      </Text>
      <EnvironmentBadge environment={current.environment} />
      <IconArrowRight size={14} aria-hidden />
      <Select
        aria-label="Promote to"
        placeholder="Choose a catalog"
        w={280}
        data={others.map(({ location, name }) => ({ value: location, label: isAmbiguous(name) ? location : name }))}
        value={to ?? null}
        onChange={choose}
      />
      {destination.data && <EnvironmentBadge environment={destination.data.environment} />}
    </>
  );
  return (
    <Page title="Promotion" actions={route}>
      {to === undefined ? (
        <NoDestination isDemo={current.is_demo} hasOthers={others.length > 0} onAdded={choose} />
      ) : (
        <Loaded key={to} query={destination}>
          {(info) => (
            <PageTabs
              value={tab}
              onChange={setTab}
              tabs={[
                { id: "definitions", label: "Definitions", content: <Definitions to={to} /> },
                { id: "counts", label: "Row counts", content: <Counts from={current} to={to} destination={info} /> },
              ]}
            />
          )}
        </Loaded>
      )}
    </Page>
  );
}

interface NoDestinationProps {
  isDemo: boolean;
  hasOthers: boolean;
  onAdded: (location: string) => void;
}

function NoDestination({ isDemo, hasOthers, onAdded }: NoDestinationProps): ReactNode {
  const addSample = useAction("add_demo_production", { onSuccess: onAdded });
  const actions = (
    <>
      {isDemo && (
        <Button loading={addSample.isPending} onClick={() => addSample.mutate(null)}>
          Use a sample production catalog
        </Button>
      )}
      <LinkButton variant={isDemo || hasOthers ? "default" : "filled"} target={links.settings("catalogs")}>
        Add a catalog
      </LinkButton>
    </>
  );
  return (
    <EmptyState
      icon={IconArrowBigUpLines}
      title={hasOthers ? "Choose the catalog to promote to" : "There is no other catalog to promote to"}
      action={actions}
    >
      {hasOthers
        ? "Choose it above to see what differs. Nothing changes until you promote."
        : "Each environment has a catalog of its own. Open the other one once in Settings, and it is offered here."}
    </EmptyState>
  );
}

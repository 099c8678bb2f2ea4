import { Button, Text, Title } from "@mantine/core";
import { type Icon, IconDeviceLaptop, IconServer, IconSparkles } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { call, type Startup } from "@/api";
import { openDemo, useSwitchCatalog } from "@/app/switchCatalog";
import { type Environment, ErrorNotice, Logo, Section } from "@/components";
import { blankUrl } from "../settings/address/address";
import { CatalogDialog, type CatalogRequest } from "../settings/catalogs/CatalogDialog";
import { EnvironmentSelect } from "../settings/catalogs/EnvironmentSelect";
import { KnownCatalogs } from "../settings/catalogs/KnownCatalogs";
import { Reopen } from "./Reopen";
import classes from "./Welcome.module.css";

/** What the window shows while no catalog is open. */
export default function Welcome({ startup }: { startup: Startup }): ReactNode {
  const { error, known, failed_location, default_location } = startup;
  const [request, setRequest] = useState<CatalogRequest>();
  const [environment, setEnvironment] = useState<Environment>("development");
  const [demo, local] = [useSwitchCatalog(), useSwitchCatalog()];
  const isBusy = demo.isPending || local.isPending;
  const failed = known.find(({ location }) => location === failed_location);
  const others = known.filter((catalog) => catalog !== failed);
  const hasLocal = known.some(({ location }) => location === default_location);
  const createLocal = (): Promise<unknown> =>
    call("open_catalog", { address: { location: default_location, password: null }, create: environment });

  return (
    <div className={classes.welcome}>
      <div className={classes.heading}>
        <Logo size={44} />
        <div>
          <Title order={1}>{failed ? "Your catalog did not open" : "Welcome to DPF Studio"}</Title>
          <Text c="dimmed">
            {failed
              ? "Try it again, or open another one."
              : "Define, run and watch ETL processes inside SQL Server, PostgreSQL and SQLite."}
          </Text>
        </div>
      </div>
      {failed && error ? <Reopen catalog={failed} error={error} /> : <ErrorNotice error={error} />}
      <div className={classes.choices}>
        <Choice
          icon={IconSparkles}
          title="Look around"
          text="A small warehouse, processes that really run, and sample history. It touches nothing of yours."
        >
          <Button
            variant={failed ? "default" : "filled"}
            loading={demo.isPending}
            disabled={isBusy}
            onClick={() => demo.mutate(openDemo)}
          >
            Open the demo
          </Button>
        </Choice>
        <Choice
          icon={IconDeviceLaptop}
          title="Start on this computer"
          text="Definitions and history go in a local catalog. Its steps can run on any server."
        >
          {!hasLocal && <EnvironmentSelect aria-label="Environment" value={environment} onChange={setEnvironment} />}
          <Button
            variant="default"
            loading={local.isPending}
            disabled={isBusy}
            onClick={() =>
              hasLocal ? setRequest({ intent: "create", url: blankUrl("sqlite") }) : local.mutate(createLocal)
            }
          >
            Create a local catalog
          </Button>
        </Choice>
        <Choice
          icon={IconServer}
          title="Work with a team"
          text="Keep the catalog in SQL Server or PostgreSQL, or in a SQLite file of your choice."
        >
          {(["open", "create"] as const).map((intent) => (
            <Button
              key={intent}
              variant="default"
              disabled={isBusy}
              onClick={() => setRequest({ intent, url: blankUrl("mssql") })}
            >
              {VERBS[intent]} a catalog
            </Button>
          ))}
        </Choice>
      </div>
      {others.length > 0 && (
        <Section title="Opened before" flush>
          <KnownCatalogs known={others} onEdit={setRequest} />
        </Section>
      )}
      {request && <CatalogDialog request={request} onClose={() => setRequest(undefined)} />}
    </div>
  );
}

const VERBS = { open: "Open", create: "Create" };

function Choice(props: { icon: Icon; title: string; text: string; children: ReactNode }): ReactNode {
  return (
    <section className={classes.choice}>
      <props.icon size={22} />
      <Title order={2}>{props.title}</Title>
      <Text c="dimmed" flex={1} mb="xs">
        {props.text}
      </Text>
      {props.children}
    </section>
  );
}

import { Button } from "@mantine/core";
import { IconFolderOpen, IconPlus } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type CatalogInfo, useAction, useOperation } from "@/api";
import { confirm, Editable, ENVIRONMENTS, type Environment, Facts, Loaded, Pane, Section } from "@/components";
import { blankUrl, KINDS } from "../address/address";
import { describePassword } from "../address/passwords";
import { CATALOG_PASSWORD, CatalogDialog, type CatalogRequest } from "./CatalogDialog";
import { ENVIRONMENT_EFFECT, EnvironmentSelect } from "./EnvironmentSelect";
import { KnownCatalogs } from "./KnownCatalogs";

export default function CatalogsSection(): ReactNode {
  const startup = useOperation("startup", null);
  const [request, setRequest] = useState<CatalogRequest>();
  const begin = (intent: CatalogRequest["intent"]) => () => setRequest({ intent, url: blankUrl("mssql") });
  const actions = (
    <>
      <Button size="xs" variant="default" leftSection={<IconFolderOpen size={14} />} onClick={begin("open")}>
        Open a catalog
      </Button>
      <Button size="xs" variant="default" leftSection={<IconPlus size={14} />} onClick={begin("create")}>
        Create a catalog
      </Button>
    </>
  );
  return (
    <Loaded query={startup}>
      {({ current, known, user, version }) => (
        <Pane narrow>
          {current && <CurrentCatalog catalog={current} user={user} version={version} />}
          <Section title="Catalogs" description="Those opened on this computer" actions={actions} flush>
            <KnownCatalogs known={known} current={current?.location} onEdit={setRequest} />
          </Section>
          {request && <CatalogDialog request={request} onClose={() => setRequest(undefined)} />}
        </Pane>
      )}
    </Loaded>
  );
}

function CurrentCatalog({
  catalog,
  user,
  version,
}: {
  catalog: CatalogInfo;
  user: string;
  version: string;
}): ReactNode {
  const setEnvironment = useAction("set_environment");

  async function change(environment: Environment): Promise<void> {
    if (environment === catalog.environment) return;
    const effect =
      environment === "production"
        ? "Mail will go to the real recipients."
        : "Mail will be redirected or held, and will not reach the real recipients.";
    const agreed = await confirm({
      title: `Mark this catalog as ${ENVIRONMENTS[environment].label}?`,
      message: `${effect} Processes and steps that are limited to other environments will not run. This holds for everyone who uses the catalog.`,
      action: "Change environment",
      danger: [environment, catalog.environment].includes("production"),
    });
    if (agreed) setEnvironment.mutate(environment);
  }

  return (
    <Section title="This catalog" description="It holds the definitions and the history">
      <Facts
        items={{
          Name: catalog.name,
          Database: KINDS[catalog.dialect].label,
          Password: catalog.dialect === "sqlite" ? undefined : describePassword(catalog.password, CATALOG_PASSWORD),
          "Your name in the log": user,
          "DPF Studio": version,
        }}
      />
      <Editable needs="architect">
        <EnvironmentSelect
          label="Environment"
          description={ENVIRONMENT_EFFECT}
          w={440}
          value={catalog.environment}
          onChange={change}
        />
      </Editable>
    </Section>
  );
}

import { Select } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/api";
import { ENVIRONMENTS, type Environment, useEnvironment } from "@/components";
import { Script } from "./Script";

const ENVIRONMENT_CHOICES = Object.entries(ENVIRONMENTS).map(([value, { label }]) => ({ value, label }));

export default function InstallSection(): ReactNode {
  const [from, setFrom] = useState(0);
  const [environment, setEnvironment] = useState<Environment>(useEnvironment());
  const newest = useOperation("catalog_format", null, { live: false }).data ?? 0;
  const query = useOperation("install_script", { from, environment }, { live: false });
  const starts = Array.from({ length: newest + 1 }, (_, format) => ({
    value: String(format),
    label: format === 0 ? "Install a new catalog" : `Upgrade from format ${format}`,
  }));
  return (
    <Script
      label="Install script"
      fileName={from === 0 ? "dpf_install" : "dpf_upgrade"}
      query={query}
      advice={
        from === 0
          ? "For a DBA to review and run in an empty database. It creates the tables, the spOPER procedures and the roles, all or nothing."
          : "For a DBA to review and run in the catalog's database. It keeps your definitions, history and grants on procedures, and changes all or nothing."
      }
    >
      <Select
        aria-label="Script"
        w={220}
        allowDeselect={false}
        data={starts}
        value={String(from)}
        onChange={(chosen) => setFrom(Number(chosen))}
      />
      {from === 0 && (
        <Select
          aria-label="Environment of the new catalog"
          w={160}
          allowDeselect={false}
          data={ENVIRONMENT_CHOICES}
          value={environment}
          onChange={(chosen) => setEnvironment(chosen as Environment)}
        />
      )}
    </Script>
  );
}

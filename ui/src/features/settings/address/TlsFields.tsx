import { Checkbox, Group, Select } from "@mantine/core";
import type { ReactNode } from "react";
import { PathInput } from "@/components";
import type { PartProps } from "./AddressFields";

// The first mode of each is the default, which the URL leaves out.
const POSTGRES = {
  option: "sslmode",
  authority: "sslrootcert",
  modes: [
    { value: "verify-full", label: "Verified TLS" },
    { value: "verify-ca", label: "TLS, host name not verified" },
    { value: "require", label: "TLS, not verified" },
    { value: "prefer", label: "TLS if offered, not verified" },
    { value: "allow", label: "TLS only if demanded" },
    { value: "disable", label: "No encryption" },
  ],
} as const;

const SQL_SERVER = {
  option: "encrypt",
  authority: "ca_file",
  modes: [
    { value: "true", label: "TLS" },
    { value: "strict", label: "Strict TLS (TDS 8)" },
    { value: "login", label: "TLS for the login only" },
    { value: "false", label: "No encryption" },
  ],
} as const;

export function TlsFields({ address: { kind, options }, change }: PartProps): ReactNode {
  const { option, authority, modes } = kind === "mssql" ? SQL_SERVER : POSTGRES;
  const set = (name: string, value: string): void => change({ options: { ...options, [name]: value } });
  const mode = options[option] ?? modes[0].value;
  const trusts = options.trust_server_certificate === "true";
  const verifies = kind === "mssql" ? mode !== "false" && !trusts : mode.startsWith("verify");
  return (
    <>
      <Group gap="sm" align="start" wrap="nowrap">
        <Select<string>
          label="Encryption"
          w={230}
          data={modes}
          value={mode}
          onChange={(chosen) => set(option, chosen === modes[0].value ? "" : String(chosen))}
        />
        {verifies && (
          <PathInput
            label="Certificate authority"
            placeholder="Those this computer trusts"
            flex={1}
            mode="open"
            extensions={["pem", "crt"]}
            value={options[authority] ?? ""}
            onChange={(path) => set(authority, path)}
          />
        )}
      </Group>
      {kind === "mssql" && mode !== "false" && (
        <Checkbox
          label="Trust the server's certificate without verifying it"
          checked={trusts}
          onChange={(event) => set("trust_server_certificate", event.currentTarget.checked ? "true" : "")}
        />
      )}
    </>
  );
}

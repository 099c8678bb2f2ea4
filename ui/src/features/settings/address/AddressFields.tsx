import { Button, Group, PasswordInput, SegmentedControl, Select, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ClipboardEvent, ReactNode } from "react";
import { call, type Dialect } from "@/api";
import { ErrorNotice, Notice, PathInput } from "@/components";
import {
  type Address,
  blankUrl,
  buildUrl,
  isConnectionString,
  KINDS,
  parseAddress,
  splitHost,
  splitPassword,
} from "./address";
import { TlsFields } from "./TlsFields";

export interface Login {
  url: string;
  /** Empty keeps whichever one is stored. */
  password: string;
}

interface AddressFieldsProps {
  value: Login;
  onChange: (value: Login) => void;
  error?: string;
  /** Which native dialog picks a SQLite file. */
  fileMode: "open" | "save";
  passwordHint: ReactNode;
}

const KIND_CHOICES = Object.entries(KINDS).map(([value, { label }]) => ({ value: value as Dialect, label }));
const AUTHENTICATIONS = [
  { value: "sql", label: "SQL login" },
  { value: "windows", label: "Windows" },
  { value: "token", label: "Entra access token" },
];

/** Fields and a URL that follow each other. The URL is the only state, so options without a field are kept. */
export function AddressFields(props: AddressFieldsProps): ReactNode {
  const { value, onChange, error, fileMode } = props;
  const address = parseAddress(value.url);
  const change = (changes: Partial<Address>): void => onChange({ ...value, url: buildUrl({ ...address, ...changes }) });

  function changeKind(kind: Dialect): void {
    if ([kind, address.kind].includes("sqlite")) onChange({ ...value, url: blankUrl(kind) });
    else change({ kind, port: "", options: {} });
  }

  return (
    <>
      <SegmentedControl aria-label="Kind of database" data={KIND_CHOICES} value={address.kind} onChange={changeKind} />
      {address.kind === "sqlite" ? (
        <PathInput
          label="File"
          mode={fileMode}
          extensions={["db", "sqlite", "sqlite3"]}
          fileName={fileMode === "save" ? "catalog.db" : undefined}
          value={address.database}
          onChange={(database) => change({ database })}
          error={error}
        />
      ) : (
        <>
          <ServerFields {...props} address={address} change={change} />
          <TlsFields address={address} change={change} />
          <UrlField {...props} />
        </>
      )}
    </>
  );
}

export interface PartProps {
  address: Address;
  change: (changes: Partial<Address>) => void;
}

function ServerFields({ address, change, value, onChange, passwordHint }: AddressFieldsProps & PartProps): ReactNode {
  const { kind, options } = address;
  const auth = options.auth ?? "sql";
  const text = (field: "host" | "port" | "user" | "database", clean = (typed: string) => typed): object => ({
    value: address[field],
    spellCheck: false,
    onChange: (event: { currentTarget: HTMLInputElement }) => change({ [field]: clean(event.currentTarget.value) }),
  });
  return (
    <>
      <Group gap="sm" align="start" wrap="nowrap">
        <TextInput
          label="Host"
          flex={3}
          {...text("host")}
          onBlur={() => /[\\,:\s]/.test(address.host) && change(splitHost(address))}
        />
        {kind === "mssql" && (
          <TextInput
            label="Instance"
            placeholder="Default"
            w={110}
            value={options.instance ?? ""}
            onChange={(event) => change({ options: { ...options, instance: event.currentTarget.value } })}
          />
        )}
        <TextInput
          label="Port"
          inputMode="numeric"
          placeholder={options.instance ? "" : String(KINDS[kind].port)}
          w={70}
          {...text("port", (typed) => typed.replace(/\D/g, ""))}
        />
        <TextInput label="Database" flex={2} {...text("database")} />
      </Group>
      <Group gap="sm" align="start" wrap="nowrap">
        {kind === "mssql" && (
          <Select
            label="Authentication"
            w={170}
            data={AUTHENTICATIONS}
            value={auth}
            onChange={(chosen) => change({ options: { ...options, auth: chosen === "sql" ? "" : String(chosen) } })}
          />
        )}
        {auth !== "token" && (
          <TextInput label="User" flex={2} placeholder={auth === "windows" ? "Yourself" : ""} {...text("user")} />
        )}
        {(auth !== "windows" || address.user !== "") && (
          <PasswordInput
            label={auth === "token" ? "Access token" : "Password"}
            flex={3}
            autoComplete="off"
            description={passwordHint}
            value={value.password}
            onChange={(event) => onChange({ ...value, password: event.currentTarget.value })}
          />
        )}
      </Group>
    </>
  );
}

function UrlField({ value, onChange, error }: AddressFieldsProps): ReactNode {
  const reading = useMutation({
    mutationFn: (text: string) => call("convert_connection_string", text),
    onSuccess: ({ url, password }) => onChange({ url, password: password ?? value.password }),
  });

  function type(text: string): void {
    reading.reset();
    onChange({ ...value, ...splitPassword(text) });
  }

  // A whole address replaces what is there, and its password never shows.
  function paste(event: ClipboardEvent): void {
    const text = event.clipboardData.getData("text").trim();
    if (isConnectionString(text) && text.includes(";")) reading.mutate(text);
    else if (/^\w+:\/\//.test(text)) type(text);
    else return;
    event.preventDefault();
  }

  const ignored = reading.data?.ignored ?? [];
  return (
    <>
      <Group gap="xs" align="start" wrap="nowrap">
        <TextInput
          label="URL"
          description="Follows the fields above. You can also paste a URL or an ADO.NET connection string here."
          flex={1}
          spellCheck={false}
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 12 } }}
          value={value.url}
          error={error}
          onChange={(event) => type(event.currentTarget.value)}
          onPaste={paste}
        />
        {isConnectionString(value.url) && (
          <Button variant="default" mt={22} onClick={() => reading.mutate(value.url)}>
            Read connection string
          </Button>
        )}
      </Group>
      <ErrorNotice error={reading.error} />
      {ignored.length > 0 && <Notice>Left out, because they have no meaning here: {ignored.join(", ")}</Notice>}
    </>
  );
}

// A database URL as a form's fields. The engine judges the URL; this only has to survive half-typed ones.
import type { Dialect } from "@/api";

export const KINDS = {
  mssql: { label: "SQL Server", scheme: "sqlserver", port: 1433 },
  postgres: { label: "PostgreSQL", scheme: "postgres", port: 5432 },
  sqlite: { label: "SQLite", scheme: "sqlite", port: undefined },
} satisfies Record<Dialect, object>;

export interface Address {
  kind: Dialect;
  host: string;
  port: string;
  user: string;
  /** For SQLite, the file's path. */
  database: string;
  options: Record<string, string>;
}

const BLANK: Address = { kind: "mssql", host: "", port: "", user: "", database: "", options: {} };
const SERVER_URL =
  /^(sqlserver|postgres(?:ql)?):\/\/(?:([^/?]*)@)?(\[[^\]]*\]|[^:/?]*)(?::(\d*))?(?:\/([^?]*))?(?:\?(.*))?/;

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function parseAddress(url: string): Address {
  if (url.startsWith("sqlite:")) return { ...BLANK, kind: "sqlite", database: url.slice("sqlite:".length) };
  const [, scheme, user = "", host = "", port = "", database = "", query] = SERVER_URL.exec(url) ?? [];
  if (!scheme) return BLANK;
  return {
    kind: scheme === "sqlserver" ? "mssql" : "postgres",
    host: decode(host.replace(/^\[(.*)\]$/, "$1")),
    port,
    user: decode(user),
    database: decode(database),
    options: Object.fromEntries(new URLSearchParams(query)),
  };
}

export function buildUrl({ kind, host, port, user, database, options }: Address): string {
  if (kind === "sqlite") return `sqlite:${database}`;
  const place = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(host) ? `[${host}]` : encodeURIComponent(host);
  const query = String(new URLSearchParams(Object.entries(options).filter(([, value]) => value !== "")));
  const authority = `${user && `${encodeURIComponent(user)}@`}${place}${port && `:${port}`}`;
  return `${KINDS[kind].scheme}://${authority}/${encodeURIComponent(database)}${query && `?${query}`}`;
}

export const blankUrl = (kind: Dialect): string => buildUrl({ ...BLANK, kind });

/** Takes the password out of `scheme://user:password@host`. */
export function splitPassword(text: string): { url: string; password?: string } {
  const [, start, password, rest] = /^(\w+:\/\/[^:/?@[]*):(.*)@(.*)$/.exec(text) ?? [];
  return password === undefined ? { url: text } : { url: `${start}@${rest}`, password: decode(password) };
}

/** People write a server as `host\instance,port` or `host:port`. */
export function splitHost(address: Address): Address {
  const [, host, instance, port] = /^([^\\,:]+)(?:\\([^,:]+))?(?:[,:] ?(\d+))?$/.exec(address.host.trim()) ?? [];
  if (!host || (instance && address.kind !== "mssql")) return address;
  return {
    ...address,
    host,
    port: port ?? address.port,
    options: { ...address.options, ...(instance && { instance }) },
  };
}

export const isConnectionString = (text: string): boolean => /^\s*[a-z][a-z _]*=/i.test(text);

/** Whether a password stored for one URL also serves the other. */
export function isSameLogin(first: string, second: string): boolean {
  const login = ({ kind, user, host, port, options }: Address): string =>
    JSON.stringify([kind, user, host.toLowerCase(), port || options.instance || String(KINDS[kind].port)]);
  return login(parseAddress(first)) === login(parseAddress(second));
}

/** What the form can tell is missing before the engine is asked. */
export function requireComplete(url: string): void {
  const { kind, host, database } = parseAddress(url);
  let problem: { path: string; message: string } | undefined;
  if (kind === "sqlite" && !/^([a-z]:)?[\\/]/i.test(database)) {
    problem = { path: "url", message: "Pick a file, or type its whole path" };
  } else if (kind !== "sqlite" && host === "" && SERVER_URL.test(url)) {
    problem = { path: "url", message: "Enter the server's host name" };
  }
  if (problem) throw { kind: "invalid", message: problem.message, problems: [problem] };
}

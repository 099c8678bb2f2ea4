import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { findPostgresProgram } from "./postgres-cluster.mjs";

/**
 * @typedef {object} ScratchDatabase
 * @property {string} user A role name that is free, and is dropped afterwards if the test creates it.
 * @property {(sql: string) => Promise<string>} run Returns the rows as unaligned text.
 */

/**
 * @param {string} url
 * @param {string} sql
 */
export async function psql(url, sql) {
  const args = ["--no-psqlrc", "--no-align", "--tuples-only", "--dbname", url, "--command", sql];
  return (await promisify(execFile)(findPostgresProgram("psql") ?? "psql", args)).stdout.trim();
}

/**
 * Lends a test a new database on the server that DPF_TEST_POSTGRES names.
 * @param {(url: string, database: ScratchDatabase) => Promise<void>} use
 */
export async function withPostgres(use) {
  const server = process.env.DPF_TEST_POSTGRES;
  if (!server) throw new Error("Set DPF_TEST_POSTGRES, or run this through `npm test`.");
  const name = `dpf_${randomBytes(5).toString("hex")}`;
  const url = new URL(server);
  url.pathname = `/${name}`;
  await psql(server, `create database ${name}`);
  try {
    await use(url.href, { user: name, run: (sql) => psql(url.href, sql) });
  } finally {
    await psql(server, `drop database ${name} with (force)`);
    await psql(server, `drop role if exists ${name}`);
  }
}

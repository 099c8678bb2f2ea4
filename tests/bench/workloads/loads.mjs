// A merge and a mirror of a million rows on PostgreSQL, against what a DBA would write by hand.
import assert from "node:assert/strict";

const ROWS = 1_000_000;
const COLUMNS = `(id bigint primary key, customer integer, product integer, quantity integer, price numeric(12,2),
  ordered date, changed timestamp, code text, name text, note text)`;
const FILL = `select n, n % 9973, n % 811, n % 17, n % 99991 / 100.0, date '2020-01-01' + n % 2000,
  timestamp '2020-01-01' + n * interval '97 seconds', 'C' || n % 5003, 'Customer ' || n % 9973, md5(n::text)
  from generate_series(1, ${ROWS}) n`;
const VALUES = ["customer", "product", "quantity", "price", "ordered", "changed", "code", "name", "note"];

/** @param {string} alias */
const listOf = (alias) => VALUES.map((column) => `${alias}.${column}`).join(", ");
/** @param {string} table */
const digest = (table) => `select count(*), sum(hashtext(t::text)) from ${table} t`;

const HAND_WRITTEN_MERGE = `merge into target t using source s on t.id = s.id
  when matched and (${listOf("t")}) is distinct from (${listOf("s")}) then update set (${VALUES}) = (${listOf("s")})
  when not matched then insert values (s.id, ${listOf("s")})`;

/**
 * @param {string} url
 * @param {string} step
 */
const definitions = (url, step) =>
  `[[connection]]\nname = "dw"\nurl = "${url}"\n[[process]]\nname = "load"\nconnection = "dw"\n[[process.step]]\nname = "load"\n${step}\n`;

/** @type {import("../workload.mjs").Workload} */
const merge = {
  name: "merge-1m-rows",
  targetRatio: 1.5,
  async prepare(bench) {
    const dw = await bench.createDatabase();
    await dw.query(`create table source ${COLUMNS}; create table target ${COLUMNS}`);
    await dw.query(`insert into source ${FILL}; insert into target table source`);
    const catalog = await bench.createCatalog(
      "sqlite",
      definitions(dw.url, `kind = "merge"\nsource = "source"\ntable = "target"`),
    );
    async function reset() {
      await dw.query("update source set quantity = quantity + 1 where id % 100 = 0");
      await dw.query("vacuum analyze source, target");
    }
    const verify = async () => assert.equal(await dw.query(digest("target")), await dw.query(digest("source")));
    return {
      ours: { label: "dpf", reset, command: catalog.command("run", "load"), verify },
      baseline: { label: "MERGE", reset, command: dw.psql("--command", HAND_WRITTEN_MERGE), verify },
    };
  },
};

/** @type {import("../workload.mjs").Workload} */
const mirror = {
  name: "mirror-1m-rows",
  targetRatio: 1,
  targetMegabytes: 64,
  whySkipped: () => (process.platform === "win32" ? "its baseline is a shell pipe" : undefined),
  async prepare(bench) {
    const [erp, dw] = [await bench.createDatabase(), await bench.createDatabase()];
    await erp.query(`create table orders ${COLUMNS}; insert into orders ${FILL}`);
    await erp.query("vacuum analyze orders");
    await dw.query(`create table orders ${COLUMNS}`);
    const step = `kind = "mirror"\nsource_connection = "erp"\ntables = ["orders"]\n[[connection]]\nname = "erp"\nurl = "${erp.url}"`;
    const catalog = await bench.createCatalog("sqlite", definitions(dw.url, step));
    const expected = await erp.query(digest("orders"));
    const reset = () => dw.query("truncate orders; checkpoint");
    const verify = async () => assert.equal(await dw.query(digest("orders")), expected);
    /** @param {string[]} command */
    const quoted = (command) => command.map((word) => `'${word}'`).join(" ");
    const pipe = [erp.psql("--command", "copy orders to stdout"), dw.psql("--command", "copy orders from stdin")].map(
      quoted,
    );
    return {
      ours: { label: "dpf", reset, command: catalog.command("run", "load"), verify },
      baseline: { label: "COPY | COPY", reset, command: ["sh", "-c", pipe.join(" | ")], verify },
    };
  },
};

export default [merge, mirror];

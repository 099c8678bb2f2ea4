// A query's rows into a workbook, against XlsxWriter in its streaming mode doing the same from the same database.
import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { capture } from "../../../scripts/lib/programs.mjs";

const ROWS = 200_000;
const QUERY = "select * from sale";

const TABLE = `
  create table sale as
  select i as id, 1 + i * 31 % 5000 as customer_id, 'Customer ' || md5((i % 5000)::text) as customer,
         (array['North', 'South', 'East', 'West'])[1 + i % 4] as region, 'SKU-' || (i::bigint * 7919 % 100000) as product,
         1 + i % 9 as quantity, (i * 37 % 100000 / 100.0)::numeric(12, 2) as price,
         (i * 7907 % 10000000 / 100.0)::numeric(12, 2) as amount, date '2026-01-01' + i % 365 as ordered_on,
         timestamp '2026-01-01' + i * interval '97 seconds' as modified_at
  from generate_series(1, ${ROWS}) i`;

const BASELINE = `
import sys, psycopg, xlsxwriter

with psycopg.connect(sys.argv[1]) as db, db.cursor("rows") as rows:
    rows.itersize = 5000
    rows.execute("${QUERY}")
    book = xlsxwriter.Workbook("baseline.xlsx", {"constant_memory": True})
    sheet = book.add_worksheet("Sales")
    amount = book.add_format({"num_format": "#,##0.00"})
    day = book.add_format({"num_format": "yyyy-mm-dd"})
    moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    number, text, date = sheet.write_number, sheet.write_string, sheet.write_datetime
    columns = list(enumerate([(number, None)] * 2 + [(text, None)] * 3 + [(number, None)]
                             + [(number, amount)] * 2 + [(date, day), (date, moment)]))
    sheet.write_row(0, 0, [column.name for column in rows.description], book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    for line, row in enumerate(rows, 1):
        for position, (write, style) in columns:
            write(line, position, row[position], style)
    sheet.autofilter(0, 0, line, 9)
    book.close()
`;

const COUNT_CELLS = `
import sys, zipfile
print(zipfile.ZipFile(sys.argv[1]).read("xl/worksheets/sheet1.xml").count(b"<c r="))
`;

/** @param {string} url */
function definitions(url) {
  return [
    `[[connection]]\nname = "source"\nurl = "${url}"\n`,
    `[[report]]\ncode = "SALES"\nconnection = "source"\nfolder = "reports"\n`,
    `[[report.sheet]]\nname = "Sales"\nsql = "${QUERY}"\n`,
  ].join("\n");
}

/** @type {import("../workload.mjs").Workload[]} */
export default [
  {
    name: "workbook-200k-rows",
    targetRatio: 0.2,
    targetMegabytes: 64,
    async prepare(bench) {
      const source = await bench.createDatabase();
      await source.query(TABLE);
      const catalog = await bench.createCatalog("sqlite", definitions(source.url));
      const python = await bench.pythonWith("XlsxWriter==3.2.9", "psycopg[binary]==3.2.10");
      /** @type {(label: string, file: string, command: import("../workload.mjs").Command) => import("../workload.mjs").Contender} */
      const contender = (label, file, command) => ({
        label,
        command,
        reset: () => rm(join(bench.folder, file), { force: true }),
        async verify() {
          const cells = await capture(python, ["-c", COUNT_CELLS, join(bench.folder, file)]);
          assert.equal(Number(cells), (ROWS + 1) * 10);
        },
      });
      const script = await bench.write("baseline.py", BASELINE);
      return {
        ours: contender("dpf", "reports/SALES.xlsx", catalog.command("report", "run", "SALES")),
        baseline: contender("XlsxWriter", "baseline.xlsx", [python, script, source.url]),
      };
    },
  },
];

// Three schedulers and 100 processes, while runners are killed, the database goes away and the mail server hangs up.
// DPF_FAULT_SEED picks another sequence of faults, and DPF_FAULT_ROUNDS a longer one.
import assert from "node:assert/strict";
import { mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startSmtpServer } from "../support/smtp-server.mjs";
import { createSite } from "./site.mjs";

const SEED = Number(process.env.DPF_FAULT_SEED ?? 2027);
const ROUNDS = Number(process.env.DPF_FAULT_ROUNDS ?? 48);
const [PROCESSES, LOADERS, FAILING, ROWS_IN_FILE] = [100, 10, 5, 2000];
const numbers = (count) => Array.from({ length: count }, (_, index) => index);

/** Whole numbers below a bound, by Lehmer's generator. */
function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

/** The first processes load files, the next ones always fail, and the rest leave a mark for each of two steps. */
function definition(n, pause) {
  const sql = (name, text) => `[[process.step]]\nname = "${name}"\nkind = "sql"\nsql = "${text}"\n`;
  const mark = (name) => sql(name, `insert into mark values ('p${n}', '${name}'); ${pause}`);
  const load = `[[process.step]]\nname = "load"\nkind = "file"\npattern = "inbox/${n}_*.csv"\ntable = "loaded"
archive = "archive"\nsettle = "0s"\n`;
  const last = n < LOADERS + FAILING ? sql("b", "select * from nowhere") : mark("b");
  const mail = (on) => `[[process.email]]\non = "${on}"\nto = ["ops@example.com"]\n`;
  return `[[process]]\nname = "p${n}"\nconnection = "dw"\n${n < LOADERS ? load : mark("a") + last}
${mail("error")}${n % 4 === 0 ? mail("success") : ""}
[[schedule]]\nname = "s${n}"\nprocess = "p${n}"\ncron = "${n % 10}/10 * * * * *"\nlate_after = "off"\noverlong_after = "off"\n`;
}

/** Renamed into place, so that no loader sees half of it. */
async function deliver(folder, file) {
  const rows = numbers(ROWS_IN_FILE).map((row) => `${file},${row}\n`);
  await writeFile(join(folder, "arriving"), `file,n\n${rows.join("")}`);
  await rename(join(folder, "arriving"), join(folder, "inbox", `${file % LOADERS}_${file}.csv`));
}

async function causeFaults(site, smtp) {
  const below = seeded(SEED);
  const serve = () => site.start("serve", "--grace", "1s");
  const schedulers = numbers(3).map(serve);
  const faults = [
    async function killScheduler() {
      const index = below(3);
      schedulers[index].stop("SIGKILL");
      await schedulers[index].ended;
      schedulers[index] = serve();
    },
    async function killRunner() {
      const runner = site.start("run", `p${below(2) ? below(LOADERS) : below(PROCESSES)}`);
      await sleep(30 + below(250));
      runner.stop("SIGKILL");
      await runner.ended;
    },
    () => smtp.configure({ down: below(2) === 0, dropAfterData: below(3) }),
  ];
  // SQLite has no server to restart; there another program holds the catalog for a while.
  const loseDatabase = () => site.server?.restart() ?? site.catalog.rows("begin exclusive;\n.system sleep 2\ncommit;");
  for (const round of numbers(ROUNDS)) {
    await deliver(site.folder, round);
    await (round % 16 === 10 ? loseDatabase() : faults[below(faults.length)]());
    await sleep(200 + below(400));
  }
  for (const scheduler of schedulers) scheduler.stop("SIGKILL");
  await Promise.all(schedulers.map(({ ended }) => ended));
}

/** What an operator would do afterwards: stop the schedules, and let one pass and one run of each loader clear up. */
async function recover(site, smtp) {
  smtp.configure({ down: false, dropAfterData: 0 });
  await site.catalog.rows("update Schedule set Is_Paused = 1, Next_Due = null");
  await site.dpf("serve", "--once");
  for (const n of numbers(LOADERS)) await site.dpf("run", `p${n}`);
  await site.dpf("serve", "--once");
}

async function checkRuns({ catalog, dw }) {
  assert.deepEqual(await catalog.rows("select * from ProcessLog where Status = 'R' or Holds_Process = 1"), []);
  const overlapping = `select a.ProcessLog_ID, b.ProcessLog_ID from ProcessLog a join ProcessLog b
    on b.Process_ID = a.Process_ID and b.ProcessLog_ID > a.ProcessLog_ID and b.Started_At < a.Ended_At`;
  assert.deepEqual(await catalog.rows(overlapping), []);
  const hollow = `select l.ProcessLog_ID from ProcessLog l where l.Status = 'S'
    and (select count(*) from ProcessLog_Step s where s.ProcessLog_ID = l.ProcessLog_ID and s.Status = 'S')
     <> (select count(*) from ProcessStep d where d.Process_ID = l.Process_ID)`;
  assert.deepEqual(await catalog.rows(hollow), []);

  const counted = await dw.rows("select process, step, count(*) from mark group by process, step");
  const marks = new Map(counted.map(([process, step, count]) => [`${process} ${step}`, Number(count)]));
  const logged = await catalog.rows(`select p.Name, s.Step_Name, count(case when s.Status = 'S' then 1 end),
      count(case when s.Outcome = 'interrupted' then 1 end)
    from ProcessLog_Step s join ProcessLog l on l.ProcessLog_ID = s.ProcessLog_ID
    join Process p on p.Process_ID = l.Process_ID where s.Step_Name <> 'load' group by p.Name, s.Step_Name`);
  for (const [process, step, successes, interruptions] of logged) {
    const extra = (marks.get(`${process} ${step}`) ?? 0) - Number(successes);
    assert.ok(extra >= 0, `${process} ${step} has a success without its row`);
    assert.ok(extra <= Number(interruptions), `${process} ${step} kept the row of a step that is logged as undone`);
  }
}

async function checkFiles({ dw, folder }) {
  const loaded = await dw.rows("select count(*), count(distinct n) from loaded group by file");
  assert.deepEqual(loaded, Array(ROUNDS).fill([`${ROWS_IN_FILE}`, `${ROWS_IN_FILE}`]));
  assert.deepEqual(await readdir(join(folder, "inbox")), []);
}

async function checkMail({ catalog }, smtp) {
  const untold = `select l.ProcessLog_ID from ProcessLog l join Email e on e.Process_ID = l.Process_ID
    and e.EMTP_CD = case when l.Status = 'F' then 'ER' when l.Outcome = 'success' then 'SU' end
    where not exists (select 1 from Process_EmailLog m where m.ProcessLog_ID = l.ProcessLog_ID and m.Email_ID = e.Email_ID)`;
  assert.deepEqual(await catalog.rows(untold), []);
  const unsent = "select EmailLog_ID, Status, Reason from Process_EmailLog where Status not in ('sent', 'repeat')";
  assert.deepEqual(await catalog.rows(unsent), []);
  const bare = (id) => id.replace(/[<>]/g, "");
  const arrived = new Set(smtp.messages.map(({ message_id }) => bare(message_id)));
  const sent = await catalog.rows("select Message_ID from Process_EmailLog where Status = 'sent'");
  assert.deepEqual(new Set(sent.map(([id]) => bare(id))), arrived);
}

for (const dialect of ["sqlite", "postgres"]) {
  test(`nothing is lost, doubled or falsely reported on ${dialect}`, { timeout: ROUNDS * 10_000 }, async (t) => {
    const [site, smtp] = [await createSite(t, dialect), await startSmtpServer()];
    t.after(() => smtp.stop());
    await mkdir(join(site.folder, "inbox"));
    await site.dw.rows("create table mark (process text, step text); create table loaded (file int, n int)");
    const slowCount =
      "with recursive n (i) as (select 1 union all select i + 1 from n limit 2000) select max(i) from n";
    const pause = dialect === "postgres" ? "select pg_sleep(0.1)" : slowCount;
    const server = `[smtp]\nhost = "127.0.0.1"\nport = ${smtp.port}\nsecurity = "none"\nfrom = "etl@example.com"\n`;
    await site.apply([server, ...numbers(PROCESSES).map((n) => definition(n, pause))].join("\n"));

    await causeFaults(site, smtp);
    await recover(site, smtp);

    const outcomes = Object.fromEntries(await site.catalog.rows("select Outcome, count(*) from ProcessLog group by 1"));
    t.diagnostic(`seed ${SEED}: ${JSON.stringify(outcomes)}, ${smtp.messages.length} mails`);
    assert.ok(
      outcomes.success > 0 && outcomes.interrupted > 0 && smtp.messages.length > 0,
      "there was work to disturb",
    );
    await checkRuns(site);
    await checkFiles(site);
    await checkMail(site, smtp);
  });
}

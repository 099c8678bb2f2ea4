// Set-based SQL that fills a catalog with history. Runs are counted back from now, so a short history is the end of a long one.

/** Each run has two steps, and each step a start and an end row. */
export const ROWS_PER_RUN = 4;
export const BUSINESS_ERROR = 51001;

/** @typedef {{ processes: number, recipients: number, runs: number, secondsApart: number, now: number }} Shape */

/** @param {number} processes */
export function definitions(processes) {
  const sections = Array.from({ length: processes }, (_, index) =>
    [
      `[[process]]\nname = "load_${index}"\nconnection = "dw"`,
      index % 10 ? `depends_on = [{ process = "load_${index - 1}" }]` : "",
      ...["extract", "load"].map((name) => `[[process.step]]\nname = "${name}"\nkind = "sql"\nsql = "select 1"`),
      `[[schedule]]\nname = "load_${index}"\nprocess = "load_${index}"\nat = "${index % 24}:${index % 60}"\ntime_zone = "UTC"\n`,
    ].join("\n"),
  );
  const error = `[[business_error]]\nnumber = ${BUSINESS_ERROR}\nmessage = "Orders without a customer"\n`;
  return [`[[connection]]\nname = "dw"\nurl = "sqlite:dw.db"\n`, error, ...sections].join("\n");
}

/**
 * @param {"postgres" | "sqlite"} kind
 * @param {Shape} shape
 */
export function historySql(kind, { processes, recipients, runs, secondsApart, now }) {
  const isSqlite = kind === "sqlite";
  /** @type {(count: number) => string} */
  const numbers = (count) =>
    isSqlite
      ? `(with recursive c (n) as (select 1 union all select n + 1 from c where n < ${count}) select n from c) c`
      : `generate_series(1, ${count}) c (n)`;
  /** @type {(seconds: string) => string} */
  const time = (seconds) =>
    isSqlite
      ? `datetime(${now} + ${seconds}, 'unixepoch') || '.000'`
      : `timestamp 'epoch' + (${now} + ${seconds}) * interval '1 second'`;
  const age = `(${runs} - n)`;
  const start = `-(${age} + 1) * ${secondsApart} - 60`;
  const took = `(5 + ${age} % 7)`;
  const outcome = `case when ${age} % 53 = 0 then 'failed' when ${age} % 97 = 1 then 'warning' else 'success' end`;
  const error = `case when ${age} % 53 = 0 then 'Lock wait timed out' end`;
  const tenth = `from ProcessLog l join Schedule s on s.Process_ID = l.Process_ID where (${runs} - ProcessLog_ID) % 11 = 0`;
  return `
${isSqlite ? "pragma synchronous = off;" : "set synchronous_commit = off; set session_replication_role = replica;"}
begin;
insert into Recipient (Address, Name, Name_Key, Is_Active, Version)
select 'desk' || n || '@example.com', 'Desk ' || n, 'desk ' || n, 1, 1 from ${numbers(recipients)};
insert into Email (Process_ID, Email_Num, EMTP_CD) select Process_ID, 1, 'ER' from Process;
insert into Recipient_Email (Email_ID, Entry_Num, Field, Recipient_ID)
select 1 + Recipient_ID % ${processes}, Recipient_ID, 'to', Recipient_ID from Recipient;

insert into ProcessLog (ProcessLog_ID, Process_ID, Process_Version, Status, Outcome, Holds_Process, Started_At, Ended_At,
  Origin, Started_By, Machine, Error_Message)
select n, 1 + ${age} % ${processes}, 1, case when ${age} % 53 = 0 then 'F' else 'S' end, ${outcome}, 0,
  ${time(start)}, ${time(`${start} + 2 * ${took}`)}, 'schedule', 'etl', 'host', ${error}
from ${numbers(runs)};

insert into ProcessLog_Step (ProcessLog_Step_ID, ProcessLog_ID, Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Logged_At,
  Rows_Inserted, Error_Message, Business_Error)
select id, n, 1 + part / 2, 1, part % 2, case when part < 2 then 'extract' else 'load' end,
  case when part % 2 = 0 then 'R' when part = 3 and ${age} % 53 = 0 then 'E' else 'S' end,
  case when part % 2 = 0 then 'running' when part = 3 then ${outcome} else 'success' end,
  ${time(`${start} + (part + 1) / 2 * ${took}`)}, case when part % 2 = 1 then 1000 + ${age} % 90 end,
  case when part = 3 then ${error} end, case when part = 3 and ${age} % 97 = 1 then ${BUSINESS_ERROR} end
from (select n as id, (n + 3) / 4 as n, (n + 3) % 4 as part from ${numbers(runs * ROWS_PER_RUN)}) parts;

insert into ProcessDataErrorLog (ProcessLog_ID, Step_Num, Logged_At, Error_Number, Table_Name, Company, Failed_Rows, Is_Fixed)
select ProcessLog_ID, 2, Ended_At, ${BUSINESS_ERROR}, 'orders', 'Company ' || (Process_ID % 5), 3, 0 from ProcessLog where Outcome = 'warning';
insert into Process_EmailLog (Process_ID, ProcessLog_ID, EMTP_CD, Created_At, Status, Subject, Sent_At)
select Process_ID, ProcessLog_ID, 'ER', Ended_At, 'sent', 'A run failed', Ended_At from ProcessLog where Status = 'F';
insert into Process_EmailLog_Recipient (EmailLog_ID, Address, Name, Field, Status)
select EmailLog_ID, 'desk1@example.com', 'Desk 1', 'to', 'sent' from Process_EmailLog;
insert into Schedule_Due (Schedule_ID, Due_At, Schedule_Version, Process_ID, Outcome, Logged_At, ProcessLog_ID, Started_At)
select s.Schedule_ID, l.Started_At, 1, l.Process_ID, 'fired', l.Started_At, l.ProcessLog_ID, l.Started_At ${tenth};
commit;
${isSqlite ? "pragma wal_checkpoint(truncate);" : "analyze;"}
`;
}

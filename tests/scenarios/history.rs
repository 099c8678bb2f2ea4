use calamine::{Reader, Xlsx, open_workbook};
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::*;

scenarios! {
    ALL: chart_figures_match_independent_sql,
    ALL: the_overview_finds_what_needs_a_person,
    ALL: etl_process_stat_has_a_row_for_each_step_and_table,
    ALL: a_failed_run_is_compared_with_the_last_good_one,
    SQLITE: runs_far_from_the_usual_are_marked,
    SQLITE: the_command_filters_and_exports,
}

const TWO_STEPS: [&str; 2] = ["extract", "load"];

/// Writes history as a runner would have.
struct Past<'a> {
    world: &'a World,
    runs: Vec<String>,
    steps: Vec<String>,
}

/// A step's outcome, its seconds and the rows that it inserted.
type PastStep = (&'static str, i64, i64);

fn day(number: i64) -> DateTime<Utc> {
    "2020-03-01T00:00:00Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::days(number)
}

fn literal(time: DateTime<Utc>) -> String {
    time.format("'%F %T%.3f'").to_string()
}

impl<'a> Past<'a> {
    /// Processes get the ids 1, 2 and so on.
    fn of(world: &'a World, processes: &[&str]) -> Self {
        for name in processes {
            world.apply(&(process(name, "") + &TWO_STEPS.map(|step| sql_step(step, "select 1", "")).concat()));
        }
        Self { world, runs: Vec::new(), steps: Vec::new() }
    }

    fn add(&mut self, process: usize, started: DateTime<Utc>, steps: &[PastStep]) {
        let (run, mut now, mut outcome) = (self.runs.len() + 1, started, "success");
        for ((result, seconds, rows), (number, name)) in steps.iter().zip((1..).zip(TWO_STEPS)) {
            self.steps.push(format!("({run}, {number}, 1, 0, '{name}', 'R', 'running', {}, null, null)", literal(now)));
            (now, outcome) = (now + TimeDelta::seconds(*seconds), result);
            let (status, error) = if outcome == "failed" { ("E", "'Disk 100% FULL'") } else { ("S", "null") };
            let end = format!("'{name}', '{status}', '{outcome}', {}, {rows}, {error}", literal(now));
            self.steps.push(format!("({run}, {number}, 1, 1, {end})"));
        }
        let (status, times) = (if outcome == "failed" { "F" } else { "S" }, [started, now].map(literal).join(", "));
        self.runs.push(format!("({process}, 1, '{status}', '{outcome}', 0, {times}, 'command', 'etl', 'host')"));
    }

    fn write(self) {
        self.world.catalog.run(&format!(
            "insert into ProcessLog (Process_ID, Process_Version, Status, Outcome, Holds_Process, Started_At, Ended_At,
             Origin, Started_By, Machine) values {}",
            self.runs.join(", ")
        ));
        self.world.catalog.run(&format!(
            "insert into ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Logged_At,
             Rows_Inserted, Error_Message) values {}",
            self.steps.join(", ")
        ));
    }
}

/// Each item's values at these JSON pointers, joined as `Database::rows` joins cells.
fn lines(items: &Value, pointers: &[&str]) -> Vec<String> {
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line = |item: &Value| pointers.iter().map(|at| cell(item.pointer(at).unwrap())).collect::<Vec<_>>().join("|");
    items.as_array().unwrap().iter().map(line).collect()
}

fn search(w: &World, filter: &Value) -> Value {
    w.call("search_runs", json!({ "filter": filter, "before": null, "limit": 1000 }))
}

fn chart_figures_match_independent_sql(w: &World) {
    let (mut past, mut random) = (Past::of(w, &["a", "b"]), fastrand::Rng::with_seed(3));
    for turn in 0..120 {
        // A step takes as many seconds as it inserts rows, so that plain SQL can check durations too.
        let mut step = |least: i64| {
            let size = least + random.i64(0..20);
            (["failed", "warning", "success", "success", "success"][random.usize(..5)], size, size)
        };
        let steps = [step(1), step(30 + turn)];
        let ran = if steps[0].0 == "failed" { 1 } else { 2 };
        past.add(1 + usize::try_from(turn).unwrap() % 2, day(0) + TimeDelta::hours(turn * 2), &steps[..ran]);
    }
    past.write();
    w.apply("[[business_error]]\nnumber = 51001\nmessage = 'Orphans'");
    w.catalog.run(
        "insert into ProcessDataErrorLog (ProcessLog_ID, Step_Num, Logged_At, Error_Number, Table_Name, Company, Failed_Rows, Is_Fixed)
         select ProcessLog_ID, Step_Num, Logged_At, 51001, Step_Name, case when ProcessLog_ID % 3 = 0 then 'EU' else 'US' end, Rows_Inserted, 0
         from ProcessLog_Step where Outcome = 'warning'",
    );
    w.catalog.run("update ProcessLog_Step set Business_Error = 51001 where Outcome in ('warning', 'failed')");

    let filter = json!({ "from": day(2), "to": day(9) });
    let between = |from, to| format!("l.Started_At >= {} and l.Started_At < {}", literal(day(from)), literal(day(to)));
    let buckets = json!({ "filter": filter, "starts": (2..9).map(day).collect::<Vec<_>>() });
    let by_day = |columns: &str, from: &str, rest: &str| -> Vec<String> {
        let of_day = |n: i64| format!("select {}, {columns} from {from} {} {rest}", n - 2, between(n, n + 1));
        (2..9).flat_map(|n| w.catalog.rows(&of_day(n))).collect()
    };
    assert_eq!(
        lines(&w.call("count_outcomes", buckets.clone()), &["/bucket", "/status", "/runs"]),
        by_day("Outcome, count(*)", "ProcessLog l where", "group by Outcome order by Outcome")
    );

    let ends = "ProcessLog l join Process p on p.Process_ID = l.Process_ID
                join ProcessLog_Step s on s.ProcessLog_ID = l.ProcessLog_ID where s.Is_End = 1 and";
    let sql =
        |columns: &str, rest: &str| w.catalog.rows(&format!("select {columns} from {ends} {} {rest}", between(2, 9)));
    assert_eq!(
        lines(&search(w, &filter), &["/run", "/written", "/millis"]),
        sql(
            "l.ProcessLog_ID, sum(Rows_Inserted), 1000 * sum(Rows_Inserted)",
            "group by l.ProcessLog_ID order by 1 desc"
        )
    );
    let of_b = json!({ "from": day(2), "to": day(9), "process": "B", "search": "100% full" });
    assert_eq!(
        lines(&search(w, &of_b), &["/run"]),
        sql("l.ProcessLog_ID", "and p.Name = 'b' and s.Outcome = 'failed' order by 1 desc")
    );

    let ranking = w.call("rank_steps", filter.clone());
    assert_eq!(
        lines(&ranking["failing"], &["/process", "/step", "/failures", "/last_failed_run"]),
        sql(
            "p.Name, Step_Name, count(*), max(l.ProcessLog_ID)",
            "and s.Outcome = 'failed' group by p.Name, Step_Name order by 3 desc, 1, 2"
        )
    );
    assert_eq!(
        lines(&ranking["slowest"], &["/process", "/step", "/mean_millis", "/longest_millis"]),
        sql(
            "p.Name, Step_Name, 1000 * cast(sum(Rows_Inserted) as int) / cast(count(*) as int), 1000 * max(Rows_Inserted)",
            "and s.Outcome <> 'failed' group by p.Name, Step_Name order by 3 desc, 1, 2"
        )
    );
    assert_eq!(lines(&ranking["slowing"], &["/step"])[..2], ["load", "load"]);

    let grid = w.call("run_grid", json!({ "from": day(2), "to": day(9), "process": "a" }));
    let loads = lines(&grid["steps"][1]["cells"], &["/status", "/millis"]);
    let (unreached, ran): (Vec<_>, Vec<_>) = loads.into_iter().partition(|cell| cell == "skipped|null");
    let of_a = "and p.Name = 'a' and Step_Num";
    assert_eq!(ran, sql("s.Outcome, 1000 * Rows_Inserted", &format!("{of_a} = 2 order by l.ProcessLog_ID")));
    assert_eq!(unreached.len(), sql("1", &format!("{of_a} = 1 and s.Outcome = 'failed'")).len());

    // A step that both raised the error and logged it is one occurrence.
    let trend = w.call("business_error_trend", json!({ "buckets": buckets, "error": null }));
    let counts = lines(&trend["errors"][0]["counts"], &[""]);
    assert_eq!(
        counts.iter().enumerate().map(|(bucket, count)| format!("{bucket}|{count}")).collect::<Vec<_>>(),
        by_day("count(*)", ends, "and s.Business_Error = 51001")
    );
    for (list, column) in [("tables", "Table_Name"), ("companies", "Company")] {
        let mut shown = lines(&trend[list], &["/name", "/total/occurrences", "/total/failed_rows"]);
        shown.retain(|line| !line.starts_with("null"));
        shown.sort();
        let logged = format!(
            "select {column}, count(*), sum(Failed_Rows) from ProcessDataErrorLog d
             join ProcessLog l on l.ProcessLog_ID = d.ProcessLog_ID where {} group by {column} order by 1",
            between(2, 9)
        );
        assert_eq!(shown, w.catalog.rows(&logged));
    }
    assert_eq!(search(w, &json!({ "from": day(50) })), json!([]));
    assert!(w.try_call("count_outcomes", json!({ "filter": {}, "starts": [day(2), day(1)] })).is_err());
}

fn the_overview_finds_what_needs_a_person(w: &World) {
    let (mut past, now) = (Past::of(w, &["broken", "mended", "warned_once", "slow"]), Utc::now());
    past.add(1, day(0), &[("failed", 1, 0)]);
    past.add(2, day(0), &[("failed", 1, 0)]);
    past.add(3, day(0), &[("warning", 1, 0)]);
    (0..6).for_each(|number| past.add(4, day(number), &[("success", 60, 5)]));
    past.add(2, now - TimeDelta::hours(13), &[("success", 2 * 3600, 0)]);
    past.add(4, now - TimeDelta::hours(1), &[("success", 600, 5)]);
    past.write();
    w.apply(&(process("outer", "depends_on = [{ process = 'broken' }]") + &step("n", "process", "process = 'MENDED'")));
    w.dpf(&["lock", "outer"]).ok();

    let attention = w.call("needs_attention", Value::Null);
    assert_eq!(lines(&attention["troubled"], &["/process", "/status"]), ["broken|failed"]);
    assert_eq!((&attention["locked"], &attention["processes"]), (&json!(["outer"]), &json!(5)));
    let unusual = w.call("unusual_runs", Value::Null);
    assert_eq!(lines(&unusual, &["/process", "/unusual/0", "/usual_millis/median"]), ["slow|slow|60000"]);
    let timeline = w.call("run_timeline", json!({ "from": now - TimeDelta::hours(12), "to": now }));
    assert_eq!(lines(&timeline["runs"], &["/process"]), ["slow", "mended"]);
    let graph = w.call("process_dependencies", Value::Null);
    assert_eq!(
        lines(&graph["links"], &["/process", "/needs", "/is_nested"]),
        ["outer|broken|false", "outer|mended|true"]
    );
    let mut results = lines(&graph["last_runs"], &["/process", "/status"]);
    results.sort();
    assert_eq!(results, ["broken|failed", "mended|success"]);
}

fn runs_far_from_the_usual_are_marked(w: &World) {
    let mut past = Past::of(w, &["p"]);
    let usual = (0..8).map(|turn| ("success", 100 + turn, 1_000 + turn));
    let odd = [
        ("success", 400, 1_000),
        ("success", 130, 1_200),
        ("failed", 1, 0),
        ("success", 20, 0),
        ("warning", 99, 9_000),
    ];
    usual.chain(odd).zip(0..).for_each(|(step, number)| past.add(1, day(number), &[step]));
    past.write();
    let marked = |filter: Value| {
        let runs = lines(&search(w, &filter), &["/run", "/unusual"]);
        runs.into_iter().filter(|line| !line.ends_with("[]")).collect::<Vec<_>>()
    };
    assert_eq!(marked(json!({})), [r#"13|["many_rows"]"#, r#"12|["fast","few_rows"]"#, r#"9|["slow"]"#]);
    assert_eq!(marked(json!({ "statuses": ["warning"], "from": day(12) })), [r#"13|["many_rows"]"#]);
    assert_contains(w.dpf(&["history"]).ok().stdout, "[fast] [few rows]");
}

fn etl_process_stat_has_a_row_for_each_step_and_table(w: &World) {
    let steps = sql_step("fill", &w.mark("a"), "") + &sql_step("copy", "select 1", "");
    let failing = sql_step("fail", "select * from nowhere", "retries = 1\nretry_delay = '1s'");
    w.apply(&(process("p", "") + &steps + &failing + &sql_step("unreached", "select 1", "")));
    w.run(&["p"], 1);
    let at = literal(day(0));
    w.catalog.run(&format!(
        "insert into ProcessLog_Table (ProcessLog_ID, Step_Num, Source_Name, Table_Name, Outcome, Started_At, Ended_At, Rows_Inserted)
         values (1, 2, 's1', 't1', 'success', {at}, {at}, 5), (1, 2, 's2', 't2', 'failed', {at}, {at}, 0),
                (1, 2, 's1', 't1', 'success', {at}, {at}, 1), (1, 2, 's2', 't2', 'success', {at}, {at}, 7),
                (1, 3, 's3', 't3', 'success', {at}, {at}, 2)"
    ));
    let rows = w.catalog.rows(
        "select ETL_JOB_NAME, coalesce(SRC_TABLE, '-'), coalesce(TGT_TABLE, '-'), coalesce(INS_RECORD_COUNT, 0), ETL_STATUS
         from ETL_PROCESS_STAT where PROCESS_NAME = 'p' and RUN_ID = 1 and ETL_END_TIME >= ETL_START_TIME order by 1, 4",
    );
    let expected = [
        "copy|s1|t1|6|SUCCESS",
        "copy|s2|t2|7|SUCCESS",
        "fail|-|-|0|FAILURE",
        "fail|s3|t3|2|SUCCESS",
        "fill|-|-|1|SUCCESS",
    ];
    assert_eq!(rows, expected);
    let rest = "SRC_RECORD_COUNT, UPD_RECORD_COUNT, ERR_RECORD_COUNT, ETL_CREATE_TIME, ETL_UPDATE_TIME";
    let of_day = format!("select {rest} from ETL_PROCESS_STAT where ETL_RUN_DATE = '2020-03-01'");
    assert_eq!(w.catalog.rows(&of_day).len(), 3);
}

fn a_failed_run_is_compared_with_the_last_good_one(w: &World) {
    let has_procedures = w.pick(false, true, true);
    let define_procedure = |verb: &str, name: &str| {
        let body = w.mark(name);
        let postgres = format!("create or replace procedure load_it(size int) language sql as $$ {body} $$");
        let mssql = format!("{verb} procedure load_it @size int as {body}");
        w.pick(None, Some(postgres), Some(mssql)).inspect(|sql| w.dw.run(sql));
    };
    let call = if has_procedures { step("call", "procedure", "procedure = 'load_it'") } else { String::new() };
    let define = |fill: &str, last: &str| {
        let steps = sql_step("fill", fill, "") + &call + &sql_step("last", last, "");
        w.apply(&(process("p", "parameters = { size = 1, region = 'EU' }") + &steps));
    };
    define_procedure("create", "old text");
    define(&w.mark("a"), "select 1");
    w.run(&["p"], 0);
    assert_contains(w.dpf(&["show", "1", "--changes"]).ok().stdout, "No earlier run");
    w.run(&["p"], 0);
    define_procedure("alter", "new text");
    define("insert into mark (name) values ('x'), ('y'), ('z')", "select * from nowhere");
    w.run(&["p"], 1);
    w.run(&["p", "--set", "size=2"], 1);
    define("select 3", "select 4");

    let changes = w.dpf(&["show", "4", "--changes", "--json"]).ok().json();
    assert_eq!(changes["good"]["run"], 2);
    assert_contains(&changes["definition"], "+sql = \\\"select * from nowhere");
    assert_eq!(lines(&changes["parameters"], &["/name", "/step", "/before", "/after"])[0], "size|null|1|2");
    let steps = lines(&changes["steps"], &["/name", "/after/status", "/rows_differ"]);
    assert_eq!([&steps[0], &steps[steps.len() - 1]], ["fill|success|true", "last|failed|false"]);
    assert_contains(w.call("run_definition", json!(2)), "select 1");
    assert_contains(w.dpf(&["show", "4", "--changes"]).ok().stdout, "changed from version 1 to 2");
    if has_procedures {
        let diff = changes["procedures"][0]["diff"].as_str().unwrap();
        let has = |sign: char, text: &str| diff.lines().any(|line| line.starts_with(sign) && line.contains(text));
        assert!(has('-', "old text") && has('+', "new text"), "{diff}");
        assert_eq!(lines(&changes["parameters"], &["/step"]), ["null", "call"]);
        assert_eq!(w.call("run_changes", json!(2))["procedures"][0]["diff"], "");
        assert_eq!(w.catalog.value("select count(*) from Procedure_Source"), "2");
    }
}

fn the_command_filters_and_exports(w: &World) {
    let mut past = Past::of(w, &["=1+1"]);
    (0..60).for_each(|number| past.add(1, day(number), &[("success", 2, 10), ("success", 3, 5)]));
    past.add(1, day(70), &[("failed", 1, 0)]);
    past.add(1, Utc::now() - TimeDelta::hours(1), &[("warning", 1, 0)]);
    past.write();
    let runs = |options: &[&str]| lines(&w.dpf(&[&["history", "--json"], options].concat()).ok().json(), &["/run"]);
    assert_eq!(runs(&[]).len(), 50);
    assert_eq!(runs(&["--status", "failed,warning"]), ["62", "61"]);
    assert_eq!(runs(&["--since", "2h"]), ["62"]);
    assert_eq!(runs(&["--since", "2020-05-05"]), ["62", "61"]);
    assert_eq!(runs(&["--search", "disk"]), ["61"]);
    assert_contains(w.dpf(&["history", "--search", "_"]).ok().stdout, "No runs match");
    w.dpf(&["history", "--status", "broken"]).exits(2).says("choose from");
    w.dpf(&["history", "--since", "soon"]).exits(2).says("such as 12h");
    w.dpf(&["history", "--export", "runs.csv"]).exits(2).says(".xlsx");

    assert_contains(w.dpf(&["history", "--status", "success", "--export", "runs.xlsx"]).ok().stdout, "Wrote 60 runs");
    let mut book: Xlsx<_> = open_workbook(w.folder().join("runs.xlsx")).unwrap();
    let [runs, steps] = ["Runs", "Steps"].map(|name| book.worksheet_range(name).unwrap());
    assert_eq!((runs.height(), steps.height()), (61, 121));
    assert_eq!([0, 1, 2, 5, 7].map(|column| runs[(1, column)].to_string()), ["60", "=1+1", "success", "5", "15"]);
    assert_eq!([0, 2, 7, 9].map(|column| steps[(2, column)].to_string()), ["60", "load", "3", "5"]);
}

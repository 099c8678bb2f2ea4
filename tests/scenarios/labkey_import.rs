use crate::support::*;

scenarios! {
    ALL: append_truncate_and_merge_transfers_run,
    ALL: an_incremental_filter_takes_each_row_once,
    SERVERS: a_procedure_keeps_its_parameters_gate_and_filter,
    SQLITE: polls_and_quartz_expressions_are_due_when_they_were,
    SQLITE: the_rest_is_reported_and_stops_the_run,
    SQLITE: a_bad_file_is_refused_with_its_cause,
}

fn etl(transforms: &str, rest: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<etl xmlns=\"http://labkey.org/etl/xml\">\n<name>etl</name>\n\
         <description>Copies &amp; tidies</description>\n<transforms>{transforms}</transforms>\n{rest}</etl>"
    )
}

fn schema(w: &World) -> &'static str {
    w.pick("main", "public", "dbo")
}

fn transfer(w: &World, table: &str, option: &str, inside: &str) -> String {
    let schema = schema(w);
    format!(
        "<transform id='{table}' type='org.labkey.di.pipeline.TransformTask'><source schemaName='{schema}' queryName='visit'/>\
         <destination schemaName='{schema}' queryName='{table}' targetOption='{option}'>{inside}</destination></transform>"
    )
}

fn import(w: &World, xml: impl AsRef<[u8]>) -> Output {
    w.write("etl.xml", xml);
    w.dpf(&["import", "labkey", "etl.xml", "--connection", "dw", "--time-zone", "UTC", "--replace"])
}

fn import_and_apply(w: &World, xml: String) -> Output {
    let output = import(w, xml).ok();
    w.apply(&output.stdout);
    output
}

fn create_visits(w: &World) -> &'static str {
    let time = w.pick("text", "timestamp", "datetime2");
    w.dw.run(&format!("create table visit (id int primary key, code varchar(9), modified {time})"));
    w.dw.run("insert into visit values (1, 'a', '2020-01-01 00:00:00'), (2, 'b', '2020-01-02 00:00:00')");
    time
}

fn codes(w: &World, table: &str) -> String {
    w.dw.rows(&format!("select code from {table} order by code")).concat()
}

fn append_truncate_and_merge_transfers_run(w: &World) {
    create_visits(w);
    let identity = w.pick("integer primary key", "int generated always as identity", "int identity");
    w.dw.run(&format!(
        "create table appended (code varchar(9), own int, id int); create table emptied (code varchar(9), id {identity});
         create table merged (id int, code varchar(9) not null); create table cleared (code varchar(9))"
    ));
    w.dw.run("insert into emptied (code) values ('x'); insert into merged values (9, 'a'), (8, 'x'); insert into cleared values ('x')");
    let keys = "<alternateKeys><column name='code'/></alternateKeys>";
    let clear = "<transform id='clear'><destination queryName='cleared' targetOption='truncate'/></transform>";
    let transfers = transfer(w, "appended", "append", "")
        + &transfer(w, "emptied", "truncate", "")
        + &transfer(w, "merged", "merge", keys);
    import_and_apply(w, etl(&(transfers + clear), "")).says("1 file: 1 exact");
    w.run(&["etl"], 0);
    w.run(&["etl"], 0);
    assert_eq!(["appended", "emptied", "cleared"].map(|table| codes(w, table)), ["aabb", "ab", ""]);
    assert_eq!(w.dw.rows("select id, code from merged order by id"), ["1|a", "2|b", "8|x"]);
    w.dw.run("delete from visit");
    w.run(&["etl"], 0);
    assert_eq!(w.dw.rows("select id, code from emptied order by id"), ["1|a", "2|b"]);
}

fn an_incremental_filter_takes_each_row_once(w: &World) {
    let time = create_visits(w);
    w.dw.run(&format!(
        "create table keyless (code varchar(9), modified {time}); create table keyed (id int primary key, code varchar(9));
         create table merged (id int primary key, code varchar(9))"
    ));
    let transfers = transfer(w, "keyless", "append", "")
        + &transfer(w, "keyed", "append", "")
        + &transfer(w, "merged", "merge", "");
    let output = import_and_apply(
        w,
        etl(&transfers, "<incrementalFilter className='ModifiedSinceFilterStrategy' timestampColumnName='Modified'/>"),
    );
    assert_contains(
        output.says("nothing else may write there").says("updated, not refused").stdout,
        "watermark = \"Modified\"",
    );
    w.run(&["etl"], 0);
    w.dw.run("insert into visit values (3, 'c', '2020-01-03 00:00:00'); update visit set code = 'z' where id = 1");
    w.run(&["etl"], 0);
    w.run(&["etl"], 0);
    assert_eq!(["keyless", "keyed", "merged"].map(|table| codes(w, table)), ["abc"; 3]);
}

fn a_procedure_keeps_its_parameters_gate_and_filter(w: &World) {
    create_visits(w);
    w.mark("");
    let body = |at: &str| {
        format!(
            "insert into mark select concat({at}site, '/', {at}region, '/', {at}batch, '/', count(*)) from visit
             where modified <= {at}filterEndTimestamp and ({at}filterStartTimestamp is null or modified > {at}filterStartTimestamp);"
        )
    };
    w.dw.run(&match w.dialect {
        Mssql => format!(
            "create procedure tidy @site varchar(9), @region varchar(9), @batch int output, @filterStartTimestamp datetime2, @filterEndTimestamp datetime2
             as begin {} set @batch += 1 end",
            body("@")
        ),
        _ => format!(
            "create procedure tidy(site text, region text, inout batch int, filterStartTimestamp timestamp, filterEndTimestamp timestamp)
             language plpgsql as $$ begin {} batch := batch + 1; end $$",
            body("")
        ),
    });
    let schema = schema(w);
    let call = format!(
        "<transform id='tidy' type='StoredProcedure'><source schemaName='{schema}' queryName='visit'/>
         <procedure schemaName='{schema}' procedureName='tidy'><parameter name='@Site' value='00742' override='true'/>
         <parameter name='batch' value='1' override='false' scope='global' noWorkValue='3'/></procedure></transform>"
    );
    let rest = "<parameters><parameter name='region' value='EU'/></parameters><incrementalFilter className='ModifiedSinceFilterStrategy'/>";
    import_and_apply(w, etl(&call, rest)).says("the first run starts at the beginning");
    assert_eq!([w.run(&["etl"], 0)["status"].take(), w.run(&["etl"], 0)["status"].take()], ["success", "no_work"]);
    w.dw.run("insert into visit values (3, 'c', '2020-01-03 00:00:00')");
    assert_eq!(w.run(&["etl"], 0)["status"], "no_work", "the gate's value came back");
    assert_eq!(w.marks(), ["00742/EU/1/2", "00742/EU/2/1"]);
}

/// 2027 begins on a Friday.
fn polls_and_quartz_expressions_are_due_when_they_were(w: &World) {
    create_visits(w);
    let with =
        |schedule: &str| etl(&transfer(w, "visit", "append", ""), &format!("<schedule><{schedule}/></schedule>"));
    for (schedule, expected) in [
        ("poll interval='90m'", "01-01T01:30 01-01T03:00 01-01T04:30"),
        ("poll interval='1d'", "01-02T00:00 01-03T00:00 01-04T00:00"),
        ("cron expression='0 15 10 ? * *'", "01-01T10:15 01-02T10:15 01-03T10:15"),
        ("cron expression='0 5/20 3 * * ? *'", "01-01T03:05 01-01T03:25 01-01T03:45"),
        ("cron expression='0 0 6 ? * 1,7'", "01-02T06:00 01-03T06:00 01-09T06:00"),
        ("cron expression='0 0 6 ? * 2-6'", "01-01T06:00 01-04T06:00 01-05T06:00"),
        ("cron expression='0 0 6 ? * sat-MON'", "01-02T06:00 01-03T06:00 01-04T06:00"),
        ("cron expression='0 0 6 ? * 2/2'", "01-01T06:00 01-04T06:00 01-06T06:00"),
        ("cron expression='0 0 6 ? * 6#3'", "01-15T06:00 02-19T06:00 03-19T06:00"),
        ("cron expression='0 0 6 ? * 1L'", "01-31T06:00 02-28T06:00 03-28T06:00"),
        ("cron expression='0 0 6 L FEB-APR ?'", "02-28T06:00 03-31T06:00 04-30T06:00"),
        ("cron expression='0 0 6 1/15 1/3 ?'", "01-01T06:00 01-16T06:00 01-31T06:00"),
    ] {
        assert_contains(import_and_apply(w, with(schedule)).stdout, "paused = true");
        let due =
            w.dpf(&["schedule", "next", "etl", "--from", "2027-01-01T00:00:00Z", "--count", "3", "--json"]).ok().json();
        let due: Vec<&str> = due.as_array().unwrap().iter().map(|time| &time.as_str().unwrap()[5..16]).collect();
        assert_eq!(due.join(" "), expected, "{schedule}");
    }
    for schedule in [
        "poll interval='1000'",
        "poll interval='36h'",
        "cron expression='0 0 6 * * ? 2030'",
        "cron expression='0 0 6 ? * 8'",
        "cron",
    ] {
        assert!(!import(w, with(schedule)).ok().says("is left out").stdout.contains("[[schedule]]"), "{schedule}");
    }
}

fn the_rest_is_reported_and_stops_the_run(w: &World) {
    create_visits(w);
    w.dw.run("create table copy (id int primary key, code text)");
    let copy = transfer(w, "copy", "merge", "");
    let task = "<transform id='t' type='TaskRefTransformStep'><taskref ref='org.example.Send'><settings>\
                <setting name='ftpPassword' value='hunter2'/></settings></taskref></transform>";
    let call = "<transform id='p' type='StoredProcedure'><procedure procedureName='p'><parameter name='@pwd' value='hunter2'/></procedure></transform>";
    let filter = "<incrementalFilter className='ModifiedSinceFilterStrategy'><deletedRowsSource queryName='gone'/></incrementalFilter>";
    let within_source =
        |inside: &str| copy.replace("queryName='visit'/>", &format!("queryName='visit'>{inside}</source>"));
    for (transforms, rest, cause) in [
        (copy.clone() + task, "", "Java class org.example.Send"),
        (copy.clone() + call, "", "The value of `pwd` is left out"),
        (copy.replace("<source ", "<source remoteSource='lab' "), "", "LabKey server `lab`"),
        (copy.replace("<destination ", "<destination type='file' "), "", "It writes a file"),
        (copy.replace("<destination ", "<destination novel='1' "), "", "`novel` of <destination> is left out"),
        (copy.replace("merge", "upsert"), "", "`upsert`"),
        (
            within_source("<sourceFilters><sourceFilter column='id'/></sourceFilters>"),
            "",
            "<sourceFilters> in <source>",
        ),
        (within_source("<sourceColumns><column>id</column></sourceColumns>"), "", "only its <sourceColumns>"),
        (transfer(w, "copy", "merge", "<columnTransforms/>"), "", "<columnTransforms> in <destination>"),
        (
            transfer(w, "copy", "truncate", ""),
            "<incrementalFilter className='ModifiedSinceFilterStrategy'/>",
            "only the new rows",
        ),
        (copy.clone(), filter, "No row would be deleted"),
        (copy.clone(), "<incrementalFilter className='Mine'/>", "`Mine` is unknown"),
    ] {
        let output = import_and_apply(w, etl(&transforms, rest)).says(cause).says("1 unfinished");
        assert!(!(output.stdout + &output.stderr).contains("hunter2"));
        assert_eq!(step_statuses(&w.run(&["etl"], 1)).len(), 1 + transforms.matches("</transform>").count());
    }
    assert_eq!(codes(w, "copy"), "");
    import(w, etl(&transfer(w, "absent", "append", ""), "")).ok().says("no table named absent");
}

fn a_bad_file_is_refused_with_its_cause(w: &World) {
    let laughs = "<!DOCTYPE etl [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;'>]><etl><name>&b;</name></etl>";
    for (content, cause) in [
        (String::new(), "cannot be read as XML"),
        ("<etl>\n<name>x</nmae></etl>".to_owned(), "at 2:"),
        ("<project/>".to_owned(), "its root is <project>"),
        (laughs.to_owned(), "DTD"),
        (etl(&("<a>".repeat(100_000) + &"</a>".repeat(100_000)), ""), "nest at most 32"),
        (etl(&"<transform/>".repeat(1_001), ""), "at most 1000 transforms"),
        (etl(&" ".repeat(1 << 20), ""), "at most 1 MB"),
    ] {
        assert_eq!(import(w, content).exits(2).says("etl.xml").says(cause).stdout, "");
    }
    import(w, b"<etl>\n<name>caf\xe9</name></etl>").exits(2).says("etl.xml:2: This is not UTF-8");
    w.dpf(&["import", "labkey", "absent.xml", "--connection", "dw"]).exits(2).says("absent.xml");
    let wide: Vec<u8> = format!("\u{feff}{}", etl("", "")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_contains(import(w, wide).ok().stdout, "Copies & tidies");
}

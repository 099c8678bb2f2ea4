use crate::support::*;

scenarios! {
    ALL: a_raised_number_shows_its_message_and_routes_by_severity,
    ALL: a_check_logs_its_violations_by_company_and_fixes_them,
    ALL: a_check_with_an_error_fails_and_a_failed_fix_is_not_logged_as_run,
    POSTGRES: the_servers_own_code_is_not_a_business_error,
    MSSQL: a_warning_never_hides_a_later_error,
}

const REGISTRY: &str = "
[[business_error]]
number = 51001
message = '%d orders in %s have no customer'
severity = 'warning'
advice = 'Ask sales.'

[[business_error]]
number = 51002
message = 'The ledger is out of balance'
";

fn raise(w: &World, number: u32, text: &str) -> String {
    w.pick(
        format!(
            "create temp trigger g after update on gate begin select raise(abort, '{number}: {text}'); end; {}",
            w.gate()
        ),
        format!("do $$ begin raise exception '{text}' using errcode = '{number}'; end $$"),
        format!("throw {number}, '{text}', 1"),
    )
}

fn a_raised_number_shows_its_message_and_routes_by_severity(w: &World) {
    let warns = sql_step("a", &format!("{}; {}", w.mark("undone"), raise(w, 51001, "3|EU")), "retries = 2");
    w.apply(&format!("{REGISTRY}{}{warns}{}", process("p", ""), sql_step("b", &raise(w, 51002, "by 4.50"), "")));
    let run = w.run(&["p"], 1);
    assert_eq!(step_statuses(&run), ["a:warning", "b:failed"]);
    let [warning, error] = [0, 1].map(|index| &run["steps"][index]["error"]);
    assert_contains(&warning["message"], "3 orders in EU have no customer");
    assert_eq!((&warning["code"], &warning["advice"]), (&json!("51001"), &json!("Ask sales.")));
    assert_eq!(run["steps"][0]["attempts"].as_array().unwrap().len(), 1);
    assert_contains(&error["message"], "The ledger is out of balance: by 4.50");
    assert!(w.marks().is_empty());
    assert_eq!(w.call("list_business_errors", Value::Null)[1]["recent_runs"], 1);
    assert_eq!(w.call("business_error_occurrences", json!(51002))["raised"][0]["step"], "b");
}

fn check(w: &World, settings: &str) {
    let query = "sql = 'select id, company from orders where customer is null order by id'";
    let place = "table = 'orders'\ncolumn = 'customer'\ncompany_column = 'COMPANY'";
    w.apply(&format!("{REGISTRY}{}{}", process("p", ""), step("c", "check", &format!("{query}\n{place}\n{settings}"))));
}

fn fill_orders(w: &World) {
    w.dw.run("create table orders (id int, company varchar(9), customer int check (customer <> 0))");
    let rows: Vec<String> =
        (1..=8).map(|id| format!("({id}, {}, null)", if id < 8 { "'north'" } else { "null" })).collect();
    w.dw.run(&format!("insert into orders values {}, (9, 'south', 1)", rows.join(", ")));
}

const LOGGED: &str = "select Error_Number, Table_Name, Column_Name, Company, Failed_Rows, Is_Fixed from ProcessDataErrorLog order by ProcessDataErrorLog_ID";

fn a_check_logs_its_violations_by_company_and_fixes_them(w: &World) {
    fill_orders(w);
    check(w, "error = 51001\nfix = 'update orders set customer = -1 where customer is null'");
    let run = w.run(&["p"], 0);
    assert_eq!((&run["status"], &run["steps"][0]["rows"]["updated"]), (&json!("warning"), &json!(8)));
    assert_contains(&run["steps"][0]["error"]["message"], "8 orders in orders have no customer");
    assert_eq!(run["data_errors"][0]["database"], w.dw.name);
    assert_eq!(run["data_errors"][0]["sample"]["rows"].as_array().unwrap().len(), 5);
    assert_eq!(w.run(&["p"], 0)["status"], "success");
    assert_eq!(w.catalog.rows(LOGGED), ["51001|orders|customer|north|7|1", "51001|orders|customer|NULL|1|1"]);
}

fn a_check_with_an_error_fails_and_a_failed_fix_is_not_logged_as_run(w: &World) {
    fill_orders(w);
    check(w, "error = 51002");
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "out of balance (8 rows in orders)");
    check(w, "error = 51001\nfix = 'update orders set customer = 0'");
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "the fix failed");
    assert_eq!(w.catalog.rows("select sum(Failed_Rows), max(Is_Fixed) from ProcessDataErrorLog"), ["16|0"]);
    w.apply(&(process("p", "") + &step("c", "check", "sql = 'delete from orders'")));
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "must be a query");
    assert_eq!(w.dw.value("select count(*) from orders"), "9");
}

fn the_servers_own_code_is_not_a_business_error(w: &World) {
    let registry = "[[business_error]]\nnumber = 57014\nmessage = 'Harmless'\nseverity = 'warning'\n";
    w.apply(&format!(
        "{registry}{}{}",
        process("p", ""),
        sql_step("s", "set statement_timeout = 50; select pg_sleep(20)", "")
    ));
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "statement timeout");
}

fn a_warning_never_hides_a_later_error(w: &World) {
    let sql = "raiserror('51001: 1|EU', 16, 1); raiserror('In truth it broke', 16, 1)";
    w.apply(&format!("{REGISTRY}{}{}", process("p", ""), sql_step("s", sql, "")));
    assert_contains(&w.run(&["p"], 1)["steps"][0]["error"]["message"], "In truth it broke");
}

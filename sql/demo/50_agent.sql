-- A stand-in for SQL Agent's tables, so that the Import screen has jobs to read from the warehouse's connection.
create table sysjobs (job_id int, name text, description text, notify_level_email int, notify_email_operator_id int);
insert into sysjobs values
    (1, 'Tidy the warehouse', 'Removes empty days and counts the regions', 2, 1),
    (2, 'Load supplier prices', 'Runs the SSIS package for the price list', 3, 1),
    (3, 'Close the month', 'Checks the totals, and raises an alarm if that fails', 2, 1);

create table sysjobsteps (
    job_id int, step_id int, step_name text, subsystem text, database_name text, command text,
    on_success_action int, on_fail_action int, on_fail_step_id int, retry_attempts int, retry_interval int
);
insert into sysjobsteps values
    (1, 1, 'Remove empty days', 'TSQL', 'warehouse', 'delete from mart_daily_total where orders = 0', 3, 2, 0, 2, 5),
    (1, 2, 'Count regions', 'TSQL', 'warehouse', 'select count(*) from mart_region_total', 1, 1, 0, 0, 0),
    (2, 1, 'Run the package', 'SSIS', null, '/FILE "D:\Packages\Prices.dtsx" /DECRYPT example /REPORTING E', 1, 2, 0, 1, 10),
    (3, 1, 'Check totals', 'TSQL', 'warehouse', 'select sum(amount) from mart_region_total', 1, 4, 2, 0, 0),
    (3, 2, 'Raise the alarm', 'CmdExec', null, 'D:\Tools\alarm.exe "Month end failed"', 2, 2, 0, 0, 0);

create table sysschedules (
    schedule_id int, name text, freq_type int, freq_interval int, freq_relative_interval int, active_start_time int
);
insert into sysschedules values (1, 'Sundays', 8, 1, 0, 30000), (2, 'Weekdays', 8, 62, 0, 63000), (3, 'Last weekday', 32, 9, 16, 190000);

create table sysjobschedules (job_id int, schedule_id int);
insert into sysjobschedules values (1, 1), (2, 2), (3, 3);

create table sysoperators (id int, name text, email_address text);
insert into sysoperators values (1, 'Agent operators', 'operators@example.com');

create table sysalerts (name text, job_id int);

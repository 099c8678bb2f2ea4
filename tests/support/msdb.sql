-- SQL Agent's tables, with the columns that matter. The types in braces differ between databases.
create table sysjobs (
    job_id {guid} not null,
    name {name} not null,
    enabled {tiny} not null default 1,
    description {text} null default 'No description available.',
    start_step_id int not null default 1,
    category_id int not null default 0,
    notify_level_eventlog int not null default 2,
    notify_level_email int not null default 0,
    notify_level_netsend int not null default 0,
    notify_level_page int not null default 0,
    notify_email_operator_id int not null default 0,
    delete_level int not null default 0
);
create table sysjobsteps (
    job_id {guid} not null,
    step_id int not null,
    step_name {name} not null,
    subsystem {name} not null default 'TSQL',
    command {text} null,
    cmdexec_success_code int not null default 0,
    on_success_action {tiny} not null default 3,
    on_success_step_id int not null default 0,
    on_fail_action {tiny} not null default 2,
    on_fail_step_id int not null default 0,
    database_name {name} null,
    database_user_name {name} null,
    retry_attempts int not null default 0,
    retry_interval int not null default 0,
    output_file_name {name} null,
    proxy_id int null
);
create table sysjobschedules (schedule_id int null, job_id {guid} null);
create table sysschedules (
    schedule_id int not null,
    name {name} not null,
    enabled int not null default 1,
    freq_type int not null,
    freq_interval int not null,
    freq_subday_type int not null default 1,
    freq_subday_interval int not null default 0,
    freq_relative_interval int not null default 0,
    freq_recurrence_factor int not null default 0,
    active_start_date int not null default 20200101,
    active_end_date int not null default 99991231,
    active_start_time int not null default 0,
    active_end_time int not null default 235959
);
create table sysoperators (id int not null, name {name} not null, enabled {tiny} not null default 1, email_address {name} null);
create table sysalerts (id int not null, name {name} not null, job_id {guid} not null);

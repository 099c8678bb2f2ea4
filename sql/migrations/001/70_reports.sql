-- Its lists are rows of Email. Number 1 is the report's own and those after it belong to the values of a split
-- report, all of type RP. A last one of type ER is the alert list.
create table Report (
    Report_ID {id},
    Code {name} not null,
    -- The code in lower case.
    Name_Key {key} not null,
    Name {name} not null,
    Folder {text} not null,
    Version int not null,
    -- JSON, without its lists and templates.
    Definition {text} not null
);

create unique index UX_Report_Code on Report (Name_Key);

create index IX_Email_Report on Email (Report_ID);

-- Everything that was done with a report. The spRPRT procedures ask for work with a pending row.
create table Report_Log (
    Report_Log_ID {id},
    Report_ID int not null references Report (Report_ID),
    -- run builds and sends, send mails the newest files again, archive renames them, purge deletes old ones.
    Task {code} not null constraint CK_Report_Log_Task check (Task in ('run', 'send', 'archive', 'purge')),
    -- pending, running, success, warning, no_work, failed, cancelled or interrupted.
    Outcome {code} not null,
    Origin {code} not null,
    Started_By {name} not null,
    Requested_At {time} not null,
    Started_At {time} null,
    Ended_At {time} null,
    -- The run and step, when a process ran it.
    ProcessLog_ID int null,
    Step_Name {name} null,
    -- From T-SQL: a retention such as '30d' in place of the report's, and plain text to add to the mail.
    Keep_For {code} null,
    Additional_Subject {text} null,
    Additional_Message {text} null,
    -- The lock that a live runner holds, and the session that its queries run in.
    Runner_Lock {name} null,
    Connection_Name {name} null,
    Session_ID {name} null,
    Cancelled_By {name} null,
    Is_Alerted {flag} not null default 0,
    Rows_Read bigint null,
    -- What it did, its warnings or its error.
    Message {text} null
);

-- One task of a report at a time, whoever starts it.
create unique index UX_Report_Log_Running on Report_Log (Report_ID) where Outcome = 'running';

create index IX_Report_Log_Report on Report_Log (Report_ID, Report_Log_ID);

create index IX_Report_Log_Run on Report_Log (ProcessLog_ID);

create index IX_Report_Log_Outcome on Report_Log (Outcome);

-- The files that a report wrote and that are still there. Retention deletes no others.
create table Report_File (
    Report_File_ID {id},
    Report_ID int not null references Report (Report_ID),
    Split_Value {name} null,
    File_Path {text} not null,
    Is_Archived {flag} not null,
    Written_At {time} not null,
    Rows_Written bigint not null,
    Bytes_Written bigint not null,
    -- BLAKE3. A file that someone has changed or replaced since is no longer the report's.
    Digest {name} not null,
    -- JSON: the parameters that its queries ran with.
    Parameters {text} not null
);

create index IX_Report_File_Report on Report_File (Report_ID, Is_Archived, Written_At);

create table ProcessLog (
    ProcessLog_ID {id},
    Process_ID int not null references Process (Process_ID),
    Process_Version int not null,
    -- R running, S success, F failure. Outcome says it more exactly.
    Status char(1) not null,
    Outcome {code} not null,
    -- 1 while the run, or a statement that it left behind, may still be working.
    Holds_Process {flag} not null,
    Started_At {time} not null,
    Ended_At {time} null,
    -- command, window, schedule, process, tsql or sample.
    Origin {code} not null,
    Started_By {name} not null,
    Machine {name} not null,
    -- The lock that a live runner holds. A run from T-SQL has none.
    Runner_Lock {name} null,
    Parent_Log_ID int null,
    Parent_Step_Name {name} null,
    Resumed_Log_ID int null,
    -- JSON: every parameter's value, and those that were set for this run alone.
    Parameters {text} null,
    Overrides {text} null,
    Cancelled_By {name} null,
    -- The step and error that explain a warning or failure.
    Error_Step_Name {name} null,
    Error_Message {text} null,
    -- JSON: sessions that the runner could not see ended.
    Leftover_Sessions {text} null,
    constraint CK_ProcessLog_Outcome check (
        (Status = 'R' and Outcome = 'running' and Holds_Process = 1)
        or (Status = 'S' and Outcome in ('success', 'warning', 'no_work'))
        or (Status = 'F' and Outcome in ('failed', 'cancelled', 'interrupted'))
    )
);

-- One instance of a process at a time, whoever starts it.
create unique index UX_ProcessLog_Running on ProcessLog (Process_ID) where Holds_Process = 1;

create index IX_ProcessLog_Process on ProcessLog (Process_ID, ProcessLog_ID);

create index IX_ProcessLog_Started on ProcessLog (Started_At);

create index IX_ProcessLog_Parent on ProcessLog (Parent_Log_ID) where Parent_Log_ID is not null;

-- The tables below only grow. They have no foreign key, which would lock the run's row for every step.

-- A start row and an end row for each attempt.
create table ProcessLog_Step (
    ProcessLog_Step_ID {bigid},
    ProcessLog_ID int not null,
    Step_Num int not null,
    Attempt int not null,
    Is_End {flag} not null,
    Step_Name {name} not null,
    -- R running, S success, E error.
    Status char(1) not null,
    Outcome {code} not null,
    Logged_At {time} not null,
    -- JSON. On a start row, the step's session; on an end row, its parameters and other details.
    Detail {text} null,
    Step_Comment {text} null,
    Rows_Read bigint null,
    Rows_Inserted bigint null,
    Rows_Updated bigint null,
    Rows_Deleted bigint null,
    Rows_Rejected bigint null,
    Error_Code {code} null,
    Error_Message {text} null,
    Error_Line int null,
    -- Set when the error is in LOOK_Business_Errors.
    Business_Error int null
);

create unique index UX_ProcessLog_Step on ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End);

create index IX_ProcessLog_Step_Business on ProcessLog_Step (Business_Error, Logged_At) where Business_Error is not null;

-- A step that was passed over on purpose. One that the run never reached has no row anywhere.
create table ProcessLog_Skip (
    ProcessLog_ID int not null,
    Step_Num int not null,
    -- disabled, environment, done_before, before_start or no_work.
    Reason {code} not null,
    primary key (ProcessLog_ID, Step_Num)
);

-- Written just before a COMMIT whose result could not be found out after a crash, or that saves values.
create table ProcessLog_Commit (
    ProcessLog_ID int not null,
    Step_Num int not null,
    Attempt int not null,
    Saved_Values {text} not null,
    primary key (ProcessLog_ID, Step_Num, Attempt)
);

create table ProcessLog_Message (
    ProcessLog_Message_ID {bigid},
    ProcessLog_ID int not null,
    Step_Num int not null,
    Attempt int not null,
    Message_Num int not null,
    Logged_At {time} not null,
    Message {text} not null
);

create index IX_ProcessLog_Message_Run on ProcessLog_Message (ProcessLog_ID, Step_Num);

create table ProcessDataErrorLog (
    ProcessDataErrorLog_ID {bigid},
    ProcessLog_ID int not null,
    Step_Num int null,
    Logged_At {time} not null,
    Error_Number int null,
    Database_Name {name} null,
    Table_Name {name} null,
    Column_Name {name} null,
    Company {name} null,
    Failed_Rows bigint not null,
    Is_Fixed {flag} not null,
    -- JSON: a few of the rows.
    Sample_Rows {text} null
);

create index IX_ProcessDataErrorLog_Run on ProcessDataErrorLog (ProcessLog_ID);

create index IX_ProcessDataErrorLog_Error on ProcessDataErrorLog (Error_Number, Logged_At);

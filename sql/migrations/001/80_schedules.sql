create table Schedule (
    Schedule_ID {id},
    Name {name} not null,
    Name_Key {key} not null,
    -- What it runs: one or the other.
    Process_ID int null references Process (Process_ID),
    Report_Code {key} null,
    Is_Paused {flag} not null,
    Version int not null,
    Definition {text} not null,
    -- Every due time up to this moment is in Schedule_Due, or came before the schedule's last change.
    Counted_To {time} not null,
    -- NULL when it is paused or over. Schedulers look at nothing else while they wait.
    Next_Due {time} null,
    -- When its owners were last told that it is not running on time. A punctual run clears it.
    Alerted_At {time} null
);

create unique index UX_Schedule_Name on Schedule (Name_Key);

create index IX_Schedule_Next on Schedule (Next_Due);

-- What became of each due time.
create table Schedule_Due (
    Schedule_Due_ID {id},
    Schedule_ID int not null references Schedule (Schedule_ID) on delete cascade,
    Due_At {time} not null,
    Schedule_Version int not null,
    Process_ID int null,
    Report_Code {key} null,
    -- claimed and building (a report) are open; fired, skipped, missed and failed are final.
    Outcome {code} not null constraint CK_Schedule_Due_Outcome
        check (Outcome in ('claimed', 'building', 'fired', 'skipped', 'missed', 'failed')),
    Reason {text} null,
    Logged_At {time} not null,
    -- While it is open, the lock of the scheduler that answers for it.
    Claimed_By {name} null,
    ProcessLog_ID int null,
    Started_At {time} null,
    -- When it becomes late; NULL once that is settled.
    Late_At {time} null,
    Is_Late {flag} not null default 0,
    -- NULL judges the run by its usual duration, and 0 not at all.
    Overlong_Seconds bigint null
);

-- A due time fires once, however many schedulers share the catalog.
create unique index UX_Schedule_Due on Schedule_Due (Schedule_ID, Due_At);

create unique index UX_Schedule_Due_Run on Schedule_Due (ProcessLog_ID) where ProcessLog_ID is not null;

create index IX_Schedule_Due_Time on Schedule_Due (Due_At);

create index IX_Schedule_Due_Open on Schedule_Due (Claimed_By) where Claimed_By is not null;

create index IX_Schedule_Due_Late on Schedule_Due (Late_At) where Late_At is not null;

-- A scheduler is alive while its lock is held. The row of one that died stays until the next one starts.
create table Scheduler (
    Lock_Name {name} not null primary key,
    Machine {name} not null,
    Started_By {name} not null,
    Is_Window {flag} not null,
    Started_At {time} not null
);

-- A run that has been reported as overlong.
create table ProcessLog_Overlong (
    ProcessLog_ID int not null primary key,
    Limit_Seconds bigint not null,
    Logged_At {time} not null
);

-- One row. NULL keeps everything.
create table Retention (
    Keep_Days int null
);

insert into Retention (Keep_Days) values (null);

-- A merge or mirror step's result for each of its tables.
create table ProcessLog_Table (
    ProcessLog_Table_ID {bigid},
    ProcessLog_ID int not null,
    Step_Num int not null,
    Source_Name {name} not null,
    Table_Name {name} not null,
    Outcome {code} not null,
    Started_At {time} not null,
    Ended_At {time} not null,
    Rows_Read bigint null,
    Rows_Inserted bigint null,
    Rows_Updated bigint null,
    Rows_Deleted bigint null
);

create index IX_ProcessLog_Table_Run on ProcessLog_Table (ProcessLog_ID, Step_Num);

-- For people's own reports: one row for each ended step and table. Times are UTC.
create view ETL_PROCESS_STAT as
select
    x.Step_Name as ETL_JOB_NAME,
    cast(substring(cast(x.Started_At as varchar(30)), 1, 10) as {time}) as ETL_RUN_DATE,
    x.Source_Name as SRC_TABLE,
    x.Table_Name as TGT_TABLE,
    x.Started_At as ETL_START_TIME,
    x.Ended_At as ETL_END_TIME,
    x.Rows_Read as SRC_RECORD_COUNT,
    x.Rows_Inserted as INS_RECORD_COUNT,
    x.Rows_Updated as UPD_RECORD_COUNT,
    x.Rows_Rejected as ERR_RECORD_COUNT,
    case when x.Is_Done = 1 then 'SUCCESS' else 'FAILURE' end as ETL_STATUS,
    x.Started_At as ETL_CREATE_TIME,
    x.Ended_At as ETL_UPDATE_TIME,
    p.Name as PROCESS_NAME,
    x.ProcessLog_ID as RUN_ID,
    x.Rows_Deleted as DEL_RECORD_COUNT
from (
    -- A table of a merge or mirror, as its last attempt left it. What earlier attempts wrote was kept, so it counts.
    select t.ProcessLog_ID, s.Step_Name, t.Source_Name, t.Table_Name, g.Started_At, t.Ended_At,
        t.Rows_Read, g.Rows_Inserted, g.Rows_Updated, g.Rows_Deleted, cast(null as bigint) as Rows_Rejected,
        case when t.Outcome in ('success', 'warning', 'no_work') then 1 else 0 end as Is_Done
    from (
        select ProcessLog_ID, max(ProcessLog_Table_ID) as Last_ID, min(Started_At) as Started_At,
            cast(sum(Rows_Inserted) as bigint) as Rows_Inserted, cast(sum(Rows_Updated) as bigint) as Rows_Updated,
            cast(sum(Rows_Deleted) as bigint) as Rows_Deleted
        from ProcessLog_Table group by ProcessLog_ID, Step_Num, Source_Name, Table_Name
    ) g
    join ProcessLog_Table t on t.ProcessLog_Table_ID = g.Last_ID and t.ProcessLog_ID = g.ProcessLog_ID
    join ProcessLog_Step s on s.ProcessLog_ID = t.ProcessLog_ID and s.Step_Num = t.Step_Num and s.Attempt = 1 and s.Is_End = 0
    union all
    -- A file of a file step, as its last attempt left it.
    select f.ProcessLog_ID, f.Step_Name, f.File_Name, f.Table_Name, f.Started_At, f.Ended_At,
        f.Rows_Read, f.Rows_Loaded, null, null, f.Rows_Rejected, case when f.Status in ('loaded', 'repeat') then 1 else 0 end
    from File_Load f
    where f.Status <> 'loading' and (f.Status = 'loaded' or not exists (
        select 1 from File_Load n where n.ProcessLog_ID = f.ProcessLog_ID and n.Step_Name = f.Step_Name
            and n.File_Name = f.File_Name and n.Table_Name = f.Table_Name and n.File_Load_ID > f.File_Load_ID
    ))
    union all
    -- Any other step, and one that failed although none of its tables did, whose counts are on the rows above.
    select ProcessLog_ID, Step_Name, null, null, Started_At, Ended_At,
        case when Parts = 0 then Rows_Read end, case when Parts = 0 then Rows_Inserted end,
        case when Parts = 0 then Rows_Updated end, case when Parts = 0 then Rows_Deleted end,
        case when Parts = 0 then Rows_Rejected end, Is_Done
    from (
        select e.ProcessLog_ID, e.Step_Name, s.Logged_At as Started_At, e.Logged_At as Ended_At,
            e.Rows_Read, e.Rows_Inserted, e.Rows_Updated, e.Rows_Deleted, e.Rows_Rejected,
            case when e.Outcome in ('success', 'warning', 'no_work') then 1 else 0 end as Is_Done,
            (select count(*) from ProcessLog_Table t where t.ProcessLog_ID = e.ProcessLog_ID and t.Step_Num = e.Step_Num)
            + (select count(*) from File_Load f where f.ProcessLog_ID = e.ProcessLog_ID and f.Step_Name = e.Step_Name
                and f.Status <> 'loading')
            as Parts,
            (select count(*) from ProcessLog_Table t where t.ProcessLog_ID = e.ProcessLog_ID and t.Step_Num = e.Step_Num
                and t.Outcome not in ('success', 'warning', 'no_work') and t.Ended_At >= a.Logged_At)
            + (select count(*) from File_Load f where f.ProcessLog_ID = e.ProcessLog_ID and f.Step_Name = e.Step_Name
                and f.Status in ('failed', 'stopped') and f.Started_At >= a.Logged_At)
            as Failed_Parts
        from ProcessLog_Step e
        join ProcessLog_Step a on a.ProcessLog_ID = e.ProcessLog_ID and a.Step_Num = e.Step_Num and a.Attempt = e.Attempt and a.Is_End = 0
        join ProcessLog_Step s on s.ProcessLog_ID = e.ProcessLog_ID and s.Step_Num = e.Step_Num and s.Attempt = 1 and s.Is_End = 0
        where e.Is_End = 1 and not exists (
            select 1 from ProcessLog_Step n where n.ProcessLog_ID = e.ProcessLog_ID and n.Step_Num = e.Step_Num and n.Attempt > e.Attempt
        )
    ) ended
    where Parts = 0 or (Is_Done = 0 and Failed_Parts = 0)
) x
join ProcessLog l on l.ProcessLog_ID = x.ProcessLog_ID
join Process p on p.Process_ID = l.Process_ID

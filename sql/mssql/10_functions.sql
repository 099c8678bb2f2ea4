drop function if exists dbo.fnDPF_Run_Steps
GO
-- Each step of the version that a run started with, as its last log row left it.
-- READCOMMITTED keeps a serializable caller from holding locks that the run's owner would wait for.
create function dbo.fnDPF_Run_Steps (@ProcessLog_ID int)
returns table
as return
select planned.Step_Num, planned.Name, planned.Is_Critical, passed.Reason as Skip_Reason,
       logged.Attempt, logged.Is_End, logged.Outcome, logged.Error_Message
from (
    select s.Step_Num, s.Name, cast(s.Is_Critical as int) as Is_Critical
    from dbo.ProcessLog l with (readcommitted)
    join dbo.Process p with (readcommitted) on p.Process_ID = l.Process_ID and p.Version = l.Process_Version
    join dbo.ProcessStep s with (readcommitted) on s.Process_ID = p.Process_ID
    where l.ProcessLog_ID = @ProcessLog_ID
    union all
    -- The process was edited during the run.
    select cast(j.[key] as int) + 1, cast(json_value(j.[value], '$.name') as nvarchar(300)),
           case json_value(j.[value], '$.critical') when 'false' then 0 else 1 end
    from dbo.ProcessLog l with (readcommitted)
    join dbo.Process p with (readcommitted) on p.Process_ID = l.Process_ID and p.Version <> l.Process_Version
    join dbo.Process_Version v with (readcommitted) on v.Process_ID = l.Process_ID and v.Version = l.Process_Version
    cross apply openjson(v.Definition, '$.step') j
    where l.ProcessLog_ID = @ProcessLog_ID
) planned
left join dbo.ProcessLog_Skip passed with (readcommitted)
    on passed.ProcessLog_ID = @ProcessLog_ID and passed.Step_Num = planned.Step_Num
outer apply (
    select top (1) r.Attempt, r.Is_End, r.Outcome, r.Error_Message
    from dbo.ProcessLog_Step r with (readcommitted)
    where r.ProcessLog_ID = @ProcessLog_ID and r.Step_Num = planned.Step_Num
    order by r.Attempt desc, r.Is_End desc
) logged
GO
drop function if exists dbo.fnDPF_Duration
GO
create function dbo.fnDPF_Duration (@Seconds bigint)
returns table
as return
select cast(case
        when @Seconds < 60 then concat(@Seconds, N' s')
        when @Seconds < 3600 then concat(@Seconds / 60, N' min', replace(concat(N' ', @Seconds % 60, N' s'), N' 0 s', N''))
        when @Seconds < 172800 then concat(@Seconds / 3600, N' h', replace(concat(N' ', @Seconds % 3600 / 60, N' min'), N' 0 min', N''))
        else concat(@Seconds / 86400, N' d', replace(concat(N' ', @Seconds % 86400 / 3600, N' h'), N' 0 h', N''))
    end as nvarchar(40)) as Words

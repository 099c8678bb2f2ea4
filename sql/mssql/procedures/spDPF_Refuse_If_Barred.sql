-- The wrong environment, a lock, or a dependency that is not met.
alter procedure dbo.spDPF_Refuse_If_Barred
    @PROCESS_ID int
as
begin
    set nocount on;
    declare @Message nvarchar(max), @Now datetime2(3) = sysutcdatetime();
    select @Message = case
        when charindex(concat(',', i.Environment, ','), concat(',', p.Environments, ',')) = 0
            then concat(N'`', p.Name, N'` runs only in ', replace(p.Environments, N',', N', '), N'; this catalog''s environment is ', i.Environment)
        when p.Is_Locked = 1
            then concat(N'`', p.Name, N'` is locked', N' by ' + p.Locked_By, N'. Unlock it to allow runs')
    end
    from dbo.Process p cross join dbo.Catalog_Info i where p.Process_ID = @PROCESS_ID;

    -- An earlier success proves nothing once a later run has left the data half changed.
    if @Message is null
        select top (1) @Message = concat(N'`', p.Name, N'` depends on `', needed.Name, N'`, ', case
            when latest.Status is null then N'which has not succeeded yet'
            when latest.Status = 'F' then concat(N'whose last run (', latest.ProcessLog_ID, N') ended as ', latest.Outcome)
            else concat(N'which last succeeded ', (select Words from dbo.fnDPF_Duration(datediff(second, latest.Ended_At, @Now))),
                        N' ago; the limit is ', (select Words from dbo.fnDPF_Duration(d.Within_Seconds)))
        end)
        from dbo.Process_Dependency d
        join dbo.Process p on p.Process_ID = d.Process_ID
        join dbo.Process needed on needed.Process_ID = d.Needs_Process_ID
        outer apply (
            select top (1) l.ProcessLog_ID, l.Status, l.Outcome, l.Ended_At from dbo.ProcessLog l
            where l.Process_ID = d.Needs_Process_ID and l.Status <> 'R' and l.Origin <> 'sample' order by l.ProcessLog_ID desc
        ) latest
        where d.Process_ID = @PROCESS_ID
          and (latest.Status is null or latest.Status = 'F' or datediff(second, latest.Ended_At, @Now) > d.Within_Seconds)
        order by needed.Name;
    if @Message is not null exec dbo.spDPF_Fail @Message;
end

-- Ends a driver's `process` step the way its nested run ended.
alter procedure dbo.spDPF_End_Nested_Step
    @PROCESS_ID int,
    @ProcessLog_ID int,
    @Step_Num int,
    -- What the nested driver raised, which is all there is to say if it never started.
    @Error_Message nvarchar(max),
    @Outcome varchar(40) output
as
begin
    set nocount on;
    declare @Nested varchar(40), @Status char(1);
    select top (1) @Nested = l.Outcome,
        @Error_Message = case when l.Status = 'R' then @Error_Message else concat(N'`', p.Name, N'` (run ', l.ProcessLog_ID, N') ',
            case l.Outcome when 'warning' then 'warned' when 'failed' then 'failed' else concat('was ', l.Outcome) end,
            N' at step `' + l.Error_Step_Name + N'`', N': ', l.Error_Message) end
    from dbo.ProcessLog l
    join dbo.Process p on p.Process_ID = l.Process_ID
    join dbo.fnDPF_Run_Steps(@ProcessLog_ID) s on s.Step_Num = @Step_Num and s.Name = l.Parent_Step_Name
    where l.Parent_Log_ID = @ProcessLog_ID order by l.ProcessLog_ID desc;

    set @Status = case @Nested when 'success' then 'S' else 'E' end;
    set @Outcome = case when @Nested in ('warning', 'cancelled') then @Nested else 'failed' end;
    exec dbo.spDPF_Log_Step @PROCESS_ID, @ProcessLog_ID, @Step_Num, @Status,
        @Error_Message = @Error_Message, @Raised = N'', @Is_Kept = 1, @Outcome = @Outcome output;
    if @Nested = 'cancelled'
    begin
        update dbo.ProcessLog
        set Cancelled_By = (select max(Cancelled_By) from dbo.ProcessLog where Parent_Log_ID = @ProcessLog_ID)
        where ProcessLog_ID = @ProcessLog_ID and Cancelled_By is null;
        exec dbo.spDPF_Stop_If_Cancelled @ProcessLog_ID;
    end
end

-- Decides how a run ended, and writes that and its mail in one transaction. Of several callers, one does it.
alter procedure dbo.spDPF_Close_Run
    @ProcessLog_ID int,
    @Asked char(1),
    @Cause nvarchar(max),
    @Cause_Number int
as
begin
    set nocount on;
    set xact_abort on;
    set ansi_padding, ansi_warnings, arithabort, concat_null_yields_null on;
    set numeric_roundabort off;
    declare @Outcome varchar(40), @Step nvarchar(300), @Message nvarchar(max), @Process int, @Cancelled_By nvarchar(300);
    declare @Last_Step_At datetime2(3), @Unreached nvarchar(300), @Code char(2);

    begin try
        begin transaction;
        update dbo.ProcessLog set Holds_Process = 1 where ProcessLog_ID = @ProcessLog_ID and Status = 'R';
        if @@rowcount = 0
        begin
            commit;
            return 0;
        end
        select @Process = Process_ID, @Cancelled_By = Cancelled_By, @Last_Step_At = Started_At
        from dbo.ProcessLog where ProcessLog_ID = @ProcessLog_ID;
        select @Last_Step_At = coalesce(max(Logged_At), @Last_Step_At) from dbo.ProcessLog_Step where ProcessLog_ID = @ProcessLog_ID;

        -- A step that is still open fails the run even if it is not critical: nobody knows how it ended.
        select top (1) @Outcome = 'failed', @Step = Name,
            @Message = case Is_End when 1 then Error_Message else coalesce(@Cause, N'The step never logged its end') end
        from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Is_End = 0 or (Outcome = 'failed' and Is_Critical = 1) order by Step_Num;

        insert into dbo.ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Logged_At, Detail,
                                         Error_Code, Error_Message)
        select @ProcessLog_ID, Step_Num, Attempt, 1, Name, 'E', 'failed', sysutcdatetime(),
               case when @Cause is null then N'{"in_doubt":true}' end,
               cast(@Cause_Number as varchar(40)), coalesce(@Cause, N'The step never logged its end')
        from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Is_End = 0;

        select top (1) @Unreached = Name from dbo.fnDPF_Run_Steps(@ProcessLog_ID)
        where Attempt is null and Skip_Reason is null order by Step_Num;
        if @Outcome is null
            select top (1) @Outcome = 'cancelled', @Step = Name, @Message = concat(N'Cancelled', N' by ' + @Cancelled_By)
            from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Outcome = 'cancelled' order by Step_Num;
        if @Outcome is null and @Cancelled_By is not null and (@Unreached is not null or @Asked = 'F')
            select @Outcome = 'cancelled', @Message = concat(N'Cancelled by ', @Cancelled_By);
        if @Outcome is null and @Asked = 'F'
            select @Outcome = 'failed', @Message = coalesce(@Cause, N'Its caller ended it as failed');
        if @Outcome is null
            select top (1) @Outcome = 'warning', @Step = Name, @Message = Error_Message
            from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Outcome in ('failed', 'warning') order by Step_Num;
        if @Outcome is null and @Unreached is not null
            select @Outcome = 'warning', @Step = @Unreached, @Message = N'The run ended without starting this step';
        set @Outcome = coalesce(@Outcome, 'success');
        set @Code = case @Outcome when 'success' then 'SU' when 'warning' then 'WA' else 'ER' end;

        update dbo.ProcessLog
        set Status = case @Code when 'ER' then 'F' else 'S' end, Outcome = @Outcome, Ended_At = sysutcdatetime(),
            Error_Step_Name = @Step, Error_Message = @Message, Holds_Process = 0
        where ProcessLog_ID = @ProcessLog_ID;
        -- A caller that sent this mail itself after the last step does not get it twice.
        exec dbo.spDPF_Queue_Mail @Process, @ProcessLog_ID, @Code, @Last_Step_At;
        commit;
    end try
    begin catch
        if @@trancount > 0 rollback;
        throw;
    end catch
end

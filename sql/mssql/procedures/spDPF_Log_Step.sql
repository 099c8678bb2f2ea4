-- Writes a step's start and end rows for a run that T-SQL owns.
alter procedure dbo.spDPF_Log_Step
    @PROCESS_ID int,
    @ProcessLog_ID int,
    @Step_Num int,
    @Status char(1),
    @Detail nvarchar(max) = null,
    @Comment nvarchar(max) = null,
    @Error_Message nvarchar(max) = null,
    @Error_Number int = null,
    @Error_Line int = null,
    -- For an error: the text that came with its number, if that is not the message, and whether the step's work was kept.
    @Raised nvarchar(max) = null,
    @Is_Kept bit = 0,
    @Rows_Read bigint = null,
    @Rows_Inserted bigint = null,
    @Rows_Updated bigint = null,
    @Rows_Deleted bigint = null,
    @Skip char(1) = null output,
    -- For an error: 'failed' or 'warning'. The registry may change it.
    @Outcome varchar(40) = null output
as
begin
    set nocount on;
    set implicit_transactions off;
    set ansi_padding, ansi_warnings, arithabort, concat_null_yields_null on;
    set numeric_roundabort off;
    declare @Process nvarchar(300), @Run_Status char(1), @Has_Runner bit, @Message nvarchar(max), @Callers int = @@trancount;
    declare @Name nvarchar(300), @Skip_Reason varchar(40), @Attempt int, @Is_End int, @Last_Outcome varchar(40), @Business_Error int;
    set @Outcome = case @Status when 'S' then 'success' when 'E' then coalesce(@Outcome, 'failed') end;

    exec dbo.spDPF_Find_Run @PROCESS_ID, @ProcessLog_ID output, @Process output, @Run_Status output, @Has_Runner output, @Message output;
    -- An error handler gets here after a refused start, a cancel or a release, and has its own error to report.
    if @Status = 'E' and coalesce(@Run_Status, 'F') = 'F' return 0;
    if @Message is not null exec dbo.spDPF_Fail @Message;
    if @Has_Runner = 1 exec dbo.spDPF_Fail N'A dpf runner logs its own steps';

    select @Name = Name, @Skip_Reason = Skip_Reason, @Attempt = Attempt, @Is_End = Is_End, @Last_Outcome = Outcome
    from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Step_Num = @Step_Num;
    if @Skip_Reason is not null and (@Status in ('E', 'N') or (@Status = 'R' and @Skip is not null))
    begin
        set @Skip = 'Y';
        return 0;
    end
    set @Message = case
        when @Name is null
            then concat(N'@PROCESSSTEP_NUM: `', @Process, N'` has no step ', coalesce(cast(@Step_Num as nvarchar(20)), N'NULL'), N'. Steps are numbered from 1')
        when @Skip_Reason is not null
            then concat(N'Step `', @Name, N'` must not run: ', case @Skip_Reason
                when 'disabled' then N'it is disabled' when 'environment' then N'not for this environment' else N'there is no work' end)
        when @Status = 'R' and @Callers > 0
            then concat(N'Step `', @Name, N'` cannot start inside a transaction, because a rollback would erase it from the log')
        when @Status = 'S' and coalesce(@Is_End, 1) = 1
            then concat(N'@STATUS cannot be ''S'': step `', @Name, N'` is not running')
        when @Status = 'N' and @Attempt is not null
            then concat(N'@STATUS cannot be ''N'': step `', @Name, N'` has already started')
    end;
    if @Message is not null exec dbo.spDPF_Fail @Message;
    exec dbo.spDPF_Remember_Step @ProcessLog_ID, @Step_Num;

    if @Status = 'N'
    begin
        insert into dbo.ProcessLog_Skip (ProcessLog_ID, Step_Num, Reason) values (@ProcessLog_ID, @Step_Num, 'no_work');
        return 0;
    end
    if @Status = 'E'
    begin
        -- The step and its caller may both report the same error.
        if @Is_End = 1 and @Last_Outcome in ('failed', 'warning')
        begin
            set @Outcome = @Last_Outcome;
            return 0;
        end
        -- Nothing can be written now. The step stays open, so its run cannot succeed.
        if xact_state() = -1
        begin
            print concat(N'Step `', @Name, N'` failed, and its transaction can only be rolled back: ', @Error_Message);
            return 1;
        end
        select @Error_Number = nullif(@Error_Number, 0), @Raised = coalesce(@Raised, @Error_Message, N'');
        exec dbo.spDPF_Apply_Registry @Error_Number output, @Error_Message output, @Raised, @Business_Error output, @Outcome output;
        set @Error_Message = left(coalesce(@Error_Message, N'The step failed and gave no message'), 100000);
    end
    else select @Error_Message = null, @Error_Number = null, @Error_Line = null;

    if @Status = 'R'
    begin
        if @Is_End = 0
            insert into dbo.ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Logged_At, Error_Message)
            values (@ProcessLog_ID, @Step_Num, @Attempt, 1, @Name, 'E', 'failed', sysutcdatetime(), N'The step started again before it logged its end');
        exec dbo.spDPF_Stop_If_Cancelled @ProcessLog_ID;
    end
    -- An error that comes without a start is still logged.
    if @Status = 'R' or coalesce(@Is_End, 1) = 1
    begin
        set @Attempt = coalesce(@Attempt, 0) + 1;
        insert into dbo.ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Logged_At, Detail, Step_Comment)
        values (@ProcessLog_ID, @Step_Num, @Attempt, 0, @Name, 'R', 'running', sysutcdatetime(), @Detail, @Comment);
    end
    if @Status <> 'R'
        insert into dbo.ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End, Step_Name, Status, Outcome, Logged_At, Step_Comment,
                                         Rows_Read, Rows_Inserted, Rows_Updated, Rows_Deleted, Error_Code, Error_Message, Error_Line, Business_Error)
        values (@ProcessLog_ID, @Step_Num, @Attempt, 1, @Name, case when @Is_Kept = 1 and @Outcome = 'warning' then 'S' else @Status end,
                @Outcome, sysutcdatetime(), @Comment,
                case when @Rows_Read >= 0 then @Rows_Read end, case when @Rows_Inserted >= 0 then @Rows_Inserted end,
                case when @Rows_Updated >= 0 then @Rows_Updated end, case when @Rows_Deleted >= 0 then @Rows_Deleted end,
                cast(@Error_Number as varchar(40)), @Error_Message, case when @Error_Line > 0 then @Error_Line end, @Business_Error);
end

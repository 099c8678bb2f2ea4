-- Records an error in Error_Log. Error handlers call it, so no argument makes it raise an error of its own.
-- Called from a CATCH block, what is left out is taken from the error that was caught.
alter procedure dbo.spERROR_LOG
    @CreateUserName nvarchar(300) = null,
    @CreateMachineName nvarchar(300) = null,
    @CreateSource nvarchar(max) = null,
    @ERROR_LOG_PROGRAM_NM nvarchar(300) = null,
    @ERROR_LOG_PROGRAM_SECTION_NM nvarchar(300) = null,
    @ERROR_LOG_ERROR_NO int = null,
    @ERROR_LOG_ERROR_DSC nvarchar(max) = null,
    @error_group_cd nvarchar(300) = null,
    @error_db_name nvarchar(300) = null,
    @ERROR_LINE_NO int = null,
    @ERROR_SEVERITY_NO int = null,
    @ERROR_STATE_NO int = null,
    -- The default is the run and step that this session last logged, while that run lasts.
    @ProcessLog_ID int = null,
    @PROCESSSTEP_NUM int = null
as
begin
    set nocount on;
    set implicit_transactions off;
    declare @Run int, @Run_Key nvarchar(128) = concat(N'dpf_last_run_', db_id()), @Step_Key nvarchar(128) = concat(N'dpf_last_step_', db_id());
    declare @Remembered int = cast(session_context(@Run_Key) as int);
    select @ERROR_LOG_PROGRAM_NM = coalesce(@ERROR_LOG_PROGRAM_NM, error_procedure()),
           @ERROR_LOG_ERROR_NO = coalesce(@ERROR_LOG_ERROR_NO, error_number()),
           @ERROR_LOG_ERROR_DSC = coalesce(@ERROR_LOG_ERROR_DSC, error_message()),
           @ERROR_LINE_NO = coalesce(@ERROR_LINE_NO, error_line()),
           @ERROR_SEVERITY_NO = coalesce(@ERROR_SEVERITY_NO, error_severity()),
           @ERROR_STATE_NO = coalesce(@ERROR_STATE_NO, error_state());

    -- A rollback takes the row with it; the message stays in the step's or the job's output.
    if @@trancount > 0
        print concat(N'Error ', @ERROR_LOG_ERROR_NO, N' in ' + @ERROR_LOG_PROGRAM_NM, N', ' + @ERROR_LOG_PROGRAM_SECTION_NM, N': ', @ERROR_LOG_ERROR_DSC);
    if xact_state() = -1 return 1;

    select @Run = ProcessLog_ID from dbo.ProcessLog with (readcommitted)
    where ProcessLog_ID = coalesce(@ProcessLog_ID, @Remembered) and (Status = 'R' or @ProcessLog_ID is not null);
    if @Run = @Remembered set @PROCESSSTEP_NUM = coalesce(@PROCESSSTEP_NUM, nullif(cast(session_context(@Step_Key) as int), 0));
    insert into dbo.Error_Log (ProcessLog_ID, Step_Num, Logged_At, User_Name, Machine, Source, Program, Section, Error_Number,
                               Error_Message, Error_Group, Database_Name, Error_Line, Error_Severity, Error_State)
    values (@Run, @PROCESSSTEP_NUM, sysutcdatetime(), coalesce(@CreateUserName, suser_sname()), coalesce(@CreateMachineName, host_name()),
            @CreateSource, @ERROR_LOG_PROGRAM_NM, @ERROR_LOG_PROGRAM_SECTION_NM, @ERROR_LOG_ERROR_NO, @ERROR_LOG_ERROR_DSC,
            @error_group_cd, @error_db_name, @ERROR_LINE_NO, @ERROR_SEVERITY_NO, @ERROR_STATE_NO);
end

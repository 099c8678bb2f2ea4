-- Logs a step's start ('R'), success ('S') or error ('E'), or that this run has no work for it ('N').
alter procedure dbo.spOPER_Add_Process_Step
    @PROCESS_ID int,
    @STATUS varchar(40),
    @PROCESSSTEP_NUM int,
    @PROCESSLOGSTEP_COMMENT nvarchar(max) = null,
    -- Called from a CATCH block, the default is the error that was caught.
    @ERRORMESSAGE nvarchar(max) = null,
    @ERRORNUMBER int = null,
    @ProcessLog_ID int = null,
    -- Pass 'N' with OUTPUT: it comes back as 'Y' for a step that must be passed over. Without it, starting such a step is an error.
    @Skip char(1) = null output,
    @Rows_Read bigint = null,
    @Rows_Inserted bigint = null,
    @Rows_Updated bigint = null,
    @Rows_Deleted bigint = null,
    @Error_Line int = null
as
begin
    set nocount on;
    set implicit_transactions off;
    declare @Run_Status char(1), @Has_Runner bit;
    if @ERRORMESSAGE is null
        select @ERRORMESSAGE = error_message(), @ERRORNUMBER = coalesce(nullif(@ERRORNUMBER, 0), error_number());
    exec dbo.spDPF_Check_Code '@STATUS', @STATUS output, 'R, S, E, N';
    exec dbo.spDPF_Find_Run @PROCESS_ID, @ProcessLog_ID output, null, @Run_Status output, @Has_Runner output;

    -- A dpf runner logs its steps itself. So does a generated driver, whose start rows have a Detail.
    if @Run_Status = 'R' and (@Has_Runner = 1 or exists (
        select 1 from (
            select top (1) Is_End, Detail from dbo.ProcessLog_Step with (readcommitted)
            where ProcessLog_ID = @ProcessLog_ID and Step_Num = @PROCESSSTEP_NUM order by Attempt desc, Is_End desc
        ) latest where Is_End = 0 and Detail is not null))
    begin
        exec dbo.spDPF_Remember_Step @ProcessLog_ID, @PROCESSSTEP_NUM;
        return 0;
    end

    exec dbo.spDPF_Log_Step @PROCESS_ID = @PROCESS_ID, @ProcessLog_ID = @ProcessLog_ID, @Step_Num = @PROCESSSTEP_NUM, @Status = @STATUS,
        @Comment = @PROCESSLOGSTEP_COMMENT, @Error_Message = @ERRORMESSAGE, @Error_Number = @ERRORNUMBER, @Error_Line = @Error_Line,
        @Rows_Read = @Rows_Read, @Rows_Inserted = @Rows_Inserted, @Rows_Updated = @Rows_Updated, @Rows_Deleted = @Rows_Deleted,
        @Skip = @Skip output;
end

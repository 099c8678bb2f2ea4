-- Records rows that break a business rule. It does not fail the step.
alter procedure dbo.spOPER_ProcessDataErrorLog
    @PROCESS_ID int,
    @Database_Name nvarchar(300) = null,
    @Table_Name nvarchar(300) = null,
    @Column_Name nvarchar(300) = null,
    @Company nvarchar(300) = null,
    @Error_Number int = null,
    @Failed_Rows bigint,
    @Is_Fixed varchar(40) = 'N',
    @PROCESSSTEP_NUM int = null,
    @ProcessLog_ID int = null
as
begin
    set nocount on;
    set implicit_transactions off;
    declare @Obstacle nvarchar(max);
    exec dbo.spDPF_Find_Run @PROCESS_ID, @ProcessLog_ID output, @Obstacle = @Obstacle output;
    exec dbo.spDPF_Check_Code '@Is_Fixed', @Is_Fixed output, 'Y, N';
    if @Failed_Rows is null or @Failed_Rows < 0 exec dbo.spDPF_Fail N'@Failed_Rows must be 0 or more';
    if @Obstacle is not null exec dbo.spDPF_Fail @Obstacle;
    if @PROCESSSTEP_NUM is not null and not exists (select 1 from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Step_Num = @PROCESSSTEP_NUM)
        exec dbo.spDPF_Fail N'@PROCESSSTEP_NUM is not a step of this process. Steps are numbered from 1';

    -- A rollback takes the row with it; the message stays in the step's or the job's output.
    if @@trancount > 0
        print concat(N'Data error', N' ' + cast(@Error_Number as nvarchar(20)), N': ', @Failed_Rows, N' failed',
                     N' in ' + @Table_Name, N', column ' + @Column_Name, N', company ' + @Company);
    if xact_state() = -1 return 1;
    insert into dbo.ProcessDataErrorLog (ProcessLog_ID, Step_Num, Logged_At, Error_Number, Database_Name, Table_Name, Column_Name,
                                         Company, Failed_Rows, Is_Fixed)
    values (@ProcessLog_ID, @PROCESSSTEP_NUM, sysutcdatetime(), @Error_Number, @Database_Name, @Table_Name, @Column_Name,
            @Company, @Failed_Rows, case @Is_Fixed when 'Y' then 1 else 0 end);
end

-- Raises an error unless the latest run has @STATUS. With @START_NEW_PROCESS = 'Y' it also raises one while
-- the process is running, and that is all that 'R' then asks.
alter procedure dbo.spOPER_Verify_Process_Status
    @PROCESS_ID int,
    @STATUS varchar(40),
    @START_NEW_PROCESS varchar(40) = 'Y'
as
begin
    set nocount on;
    declare @Name nvarchar(300), @Found char(1), @Message nvarchar(max);
    exec dbo.spDPF_Find_Run @PROCESS_ID, @Name = @Name output;
    exec dbo.spDPF_Check_Code '@STATUS', @STATUS output, 'R, S, F';
    exec dbo.spDPF_Check_Code '@START_NEW_PROCESS', @START_NEW_PROCESS output, 'Y, N';
    if @START_NEW_PROCESS = 'Y'
    begin
        exec dbo.spDPF_Refuse_If_Held @PROCESS_ID;
        if @STATUS = 'R' return 0;
    end

    set @Message = concat(N'`', @Name, N'` has not run yet');
    select top (1) @Found = Status,
        @Message = concat(N'The last run of `', @Name, N'` (', ProcessLog_ID, N') has status ', Status, N', not ', @STATUS)
    from dbo.ProcessLog with (readcommitted) where Process_ID = @PROCESS_ID and Origin <> 'sample' order by ProcessLog_ID desc;
    if @Found is null or @Found <> @STATUS exec dbo.spDPF_Fail @Message;
end

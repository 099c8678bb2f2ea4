-- 'Y' refuses new runs, and 'N' allows them again. A run that has started carries on.
alter procedure dbo.spOPER_Set_Process_Lock
    @PROCESS_ID int,
    @Lock varchar(40)
as
begin
    set nocount on;
    set implicit_transactions off;
    if @@trancount > 0
        exec dbo.spDPF_Fail N'A process cannot be locked or unlocked inside a transaction, because every run and editor would wait for it';
    exec dbo.spDPF_Find_Run @PROCESS_ID;
    exec dbo.spDPF_Check_Code '@Lock', @Lock output, 'Y, N';

    set xact_abort on;
    begin try
        begin transaction;
        update dbo.Change_Counter set Stamp = Stamp + 1;
        update dbo.Process
        set Is_Locked = case @Lock when 'Y' then 1 else 0 end, Locked_By = case @Lock when 'Y' then suser_sname() end
        where Process_ID = @PROCESS_ID;
        commit;
    end try
    begin catch
        if @@trancount > 0 rollback;
        throw;
    end catch
end

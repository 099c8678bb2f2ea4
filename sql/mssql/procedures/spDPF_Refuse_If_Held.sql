alter procedure dbo.spDPF_Refuse_If_Held
    @PROCESS_ID int
as
begin
    set nocount on;
    declare @Message nvarchar(max);
    select @Message = case l.Status
        when 'R' then concat(N'`', p.Name, N'` is already running: run ', l.ProcessLog_ID, N', started by ', l.Started_By,
                             N' on ', l.Machine, N' at ', convert(varchar(19), l.Started_At, 120), N' UTC')
        else concat(N'A statement from run ', l.ProcessLog_ID, N' of `', p.Name, N'` may still be running, and its server cannot ',
                    N'confirm that it ended. Try again later, or check the server and use `dpf release ', l.ProcessLog_ID, N'`')
    end
    from dbo.ProcessLog l with (readcommitted) join dbo.Process p with (readcommitted) on p.Process_ID = l.Process_ID
    where l.Process_ID = @PROCESS_ID and l.Holds_Process = 1;
    if @Message is not null exec dbo.spDPF_Fail @Message;
end

-- Raises an error that ends the caller's batch, so that a caller without TRY cannot carry on after a refusal.
alter procedure dbo.spDPF_Fail
    @Message nvarchar(max)
as
begin
    -- THROW alone would read a % in the message as a placeholder, and RAISERROR alone ends nothing.
    declare @Shown nvarchar(2000) = left(@Message, 2000);
    begin try
        raiserror(N'%s', 16, 1, @Shown);
    end try
    begin catch
        throw;
    end catch
end

-- Puts a code in upper case, and refuses one that is not in @Allowed (such as 'Y, N').
alter procedure dbo.spDPF_Check_Code
    @Parameter varchar(40),
    @Code varchar(40) output,
    @Allowed varchar(100)
as
begin
    declare @Message nvarchar(max) = concat(@Parameter, N' must be one of ', @Allowed, N', not ', coalesce('''' + @Code + '''', 'NULL'));
    set @Code = upper(rtrim(@Code));
    if @Code is null or charindex(',', @Code) > 0 or charindex(' ' + @Code + ',', ' ' + @Allowed + ',') = 0
        exec dbo.spDPF_Fail @Message;
end

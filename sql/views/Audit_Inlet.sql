-- Roles insert into this and not into Audit_Log, so that nobody chooses the login or the time of an entry.
create view Audit_Inlet as
select User_Name, Machine, Edit_Num, Kind, Name, Name_Key, Old_Name_Key, Change_Kind, Summary, Before_Version,
    Before_Definition, After_Definition, Stands_For
from Audit_Log

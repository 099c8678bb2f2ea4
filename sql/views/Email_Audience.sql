-- Who gets each email, once each. 'to' sorts after 'cc' and 'bcc', so the most visible place wins.
create view Email_Audience as
select listed.Email_ID, r.Recipient_ID, r.Address, r.Name, max(listed.Field) as Field
from (
    select e.Email_ID, e.Recipient_ID, e.Field from Recipient_Email e where e.Recipient_ID is not null
    union all
    select e.Email_ID, m.Recipient_ID, e.Field from Recipient_Email e join Recipient_Group_Member m on m.Group_ID = e.Group_ID
) listed
join Recipient r on r.Recipient_ID = listed.Recipient_ID
where r.Is_Active = 1
group by listed.Email_ID, r.Recipient_ID, r.Address, r.Name

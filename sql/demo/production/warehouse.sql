-- Production is a copy of the demo's warehouse that lacks some of one company's latest orders, for the check to find.
delete from erp_order where company = 'Wholesale' and id > 19700;

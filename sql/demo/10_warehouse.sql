-- A small shop. The rows come from arithmetic, so every demo starts the same.
create table erp_customer (id integer primary key, name text not null, region text not null, company text not null);
create table erp_product (id integer primary key, name text not null, category text not null, price real not null);
create table erp_order (
    id integer primary key,
    customer_id integer,
    product_id integer not null,
    quantity integer not null,
    company text not null,
    ordered_on text not null
);

with recursive n (i) as (select 1 union all select i + 1 from n where i < 240)
insert into erp_customer
select i, printf('Customer %03d', i), json_extract('["North","South","East","West"]', printf('$[%d]', i * 7 % 4)),
       iif(i % 3 = 0, 'Wholesale', 'Retail')
from n;

with recursive n (i) as (select 1 union all select i + 1 from n where i < 60)
insert into erp_product
select i, printf('Product %02d', i), json_extract('["Tools","Garden","Paint","Lighting","Timber"]', printf('$[%d]', i % 5)),
       round(4 + i * 37 % 190 + i % 4 * 0.25, 2)
from n;

with recursive n (i) as (select 1 union all select i + 1 from n where i < 20000)
insert into erp_order
select i, iif(i % 2857 = 0, null, 1 + i * 31 % 240), 1 + i * i % 60, 1 + i * 13 % 9, iif(i % 3 = 0, 'Wholesale', 'Retail'),
       date('now', printf('-%d days', (20000 - i) / 110))
from n;

create table stage_customer (id integer primary key, name text not null, region text not null, company text not null);
create table stage_product (id integer primary key, name text not null, category text not null, price real not null);
create table stage_order (
    id integer primary key,
    customer_id integer,
    product_id integer not null,
    quantity integer not null,
    company text not null,
    ordered_on text not null
);

create table mart_sale (
    order_id integer primary key,
    ordered_on text not null,
    region text not null,
    category text not null,
    amount real not null
);
create table mart_region_total (region text primary key, orders integer not null, amount real not null);
create table mart_daily_total (day text primary key, orders integer not null, amount real not null);
create table mart_exchange_rate (currency text primary key, rate real not null check (rate > 0));

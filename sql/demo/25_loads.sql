create table mart_till_sale (
    receipt varchar(6) not null primary key,
    store varchar(30) not null,
    product_id integer not null,
    quantity integer not null,
    amount decimal(10,2) not null,
    sold_on date not null
);

create table mart_product (id integer primary key, name text not null, category text not null, price real not null);

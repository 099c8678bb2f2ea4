create table stage_till_sale (
    receipt varchar(6) not null primary key,
    store varchar(30) not null,
    product_id integer not null,
    quantity integer not null check (quantity > 0),
    amount decimal(10,2) not null,
    sold_on date not null
);

-- Fills, indexes, joins and updates tables in memory. The table `scale` holds the percent.
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE sale (id INTEGER PRIMARY KEY, customer INTEGER, amount INTEGER, details TEXT);

INSERT INTO customer
SELECT value, printf('customer %d', value * 7919 % 100003), printf('city %d', value % 211)
FROM generate_series(1, (SELECT percent * 150 FROM scale));

INSERT INTO sale
SELECT value, 1 + value * 104729 % (SELECT count(*) FROM customer), value * 31 % 1000,
       json_object('item', value % 977, 'note', printf('%.*c', value % 120, 'x'))
FROM generate_series(1, (SELECT percent * 1500 FROM scale));

CREATE INDEX sale_by_customer ON sale (customer);

SELECT city, sum(amount), length(group_concat(upper(name)))
FROM sale JOIN customer ON customer.id = sale.customer GROUP BY city ORDER BY city;

UPDATE sale SET details = json_set(details, '$.paid', amount) WHERE amount % 3 = 0;
DELETE FROM sale WHERE amount % 7 = 0;

SELECT json_extract(details, '$.item') AS item, count(DISTINCT customer)
FROM sale GROUP BY item ORDER BY item;

-- Three databases whose objects refer to each other, and the accounts that use them.
CREATE DATABASE store;
CREATE DATABASE crm CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci;
CREATE DATABASE billing;

CREATE TABLE crm.customers (id INT PRIMARY KEY, email VARCHAR(80) UNIQUE, photo VARBINARY(8));
INSERT INTO crm.customers VALUES (1, 'zoë@example.com', x'00ff'), (2, 'bo@example.com', NULL);
CREATE TABLE store.orders (id INT AUTO_INCREMENT PRIMARY KEY, customer INT, total DECIMAL(8, 2));
CREATE TABLE billing.ledger (order_id INT PRIMARY KEY, amount DECIMAL(8, 2));
CREATE TABLE billing.ticks (id INT AUTO_INCREMENT PRIMARY KEY);

CREATE ROLE ordering, owning;
GRANT SELECT, INSERT ON store.* TO ordering;
GRANT SELECT, TRIGGER ON store.* TO owning;
GRANT SELECT, EXECUTE ON crm.* TO owning;
GRANT SELECT, INSERT, EVENT ON billing.* TO owning;
CREATE USER web IDENTIFIED BY 'web-secret' DEFAULT ROLE ordering;
CREATE USER owner DEFAULT ROLE owning ACCOUNT LOCK;
CREATE USER jobs IDENTIFIED BY 'jobs-secret';
GRANT ALL ON *.* TO jobs;

-- The parameter takes the database's collation. With any other, the comparison fails.
CREATE DEFINER = owner FUNCTION crm.customer_of(address VARCHAR(80)) RETURNS INT READS SQL DATA
  RETURN (SELECT id FROM crm.customers WHERE email = address);
GRANT EXECUTE ON FUNCTION crm.customer_of TO ordering;

-- Putting a lost order back fires this again, and its ledger row may be there by then.
CREATE DEFINER = owner TRIGGER store.book AFTER INSERT ON store.orders FOR EACH ROW
  INSERT IGNORE INTO billing.ledger VALUES (NEW.id, NEW.total);
CREATE DEFINER = owner VIEW store.invoices AS
  SELECT o.id, c.email, l.amount FROM store.orders o
  JOIN crm.customers c ON c.id = o.customer JOIN billing.ledger l ON l.order_id = o.id;
CREATE DEFINER = owner EVENT billing.tick ON SCHEDULE EVERY 1 SECOND DO
  INSERT INTO billing.ticks VALUES ();

CREATE USER lockstep_source IDENTIFIED BY 'change-me';
GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO lockstep_source;

CREATE DATABASE shop;
CREATE TABLE shop.items (
  id INT AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(100) NOT NULL,
  price DECIMAL(8, 2) NOT NULL
);
INSERT INTO shop.items (name, price) VALUES ('kettle', 24.90), ('teapot', 18.50);

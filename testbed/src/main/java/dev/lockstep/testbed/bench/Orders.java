package dev.lockstep.testbed.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A shop with UUID keys, a second unique key on each table, and foreign keys that cascade. */
record Orders(int customers, int backlog) implements Dataset {
  private static final int ORDERS_PER_CUSTOMER = 3;
  private static final int ITEMS_PER_ORDER = 3;

  @Override
  public List<String> schema() {
    return List.of(
        """
        CREATE TABLE customers (id CHAR(36) PRIMARY KEY, email VARCHAR(100) NOT NULL UNIQUE,
          name VARCHAR(100) NOT NULL, joined DATETIME NOT NULL)
        """,
        """
        CREATE TABLE orders (id CHAR(36) PRIMARY KEY, number BIGINT NOT NULL UNIQUE,
          customer CHAR(36) NOT NULL, status ENUM('new', 'paid', 'sent') NOT NULL,
          total DECIMAL(12,2) NOT NULL, placed DATETIME NOT NULL, KEY (status, placed),
          FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE)
        """,
        """
        CREATE TABLE items (id BINARY(16) PRIMARY KEY, order_id CHAR(36) NOT NULL, line INT NOT NULL,
          title VARCHAR(100) NOT NULL, quantity INT NOT NULL, UNIQUE (order_id, line),
          FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE)
        """);
  }

  @Override
  public void fill(Source source, SplittableRandom random) throws SQLException {
    source.insert(
        "customers",
        customers,
        id ->
            "('%s','user%d@example.com','%s','%s')"
                .formatted(
                    uuid("customer", id), id, Texts.words(2, random), Texts.dateTime(random)));
    source.insert("orders", orders(), id -> order(id, random));
    source.insert("items", orders(), id -> items(id, random));
  }

  /** Places an order, and changes an earlier one. Some delete an order or change an address. */
  @Override
  public String transaction(int number, SplittableRandom random) {
    int id = orders() + number;
    String sql =
        "INSERT INTO orders VALUES %s; INSERT INTO items VALUES %s;"
                .formatted(order(id, random), items(id, random))
            + "UPDATE orders SET status = 'paid', total = total + 1 WHERE id = '%s';"
                .formatted(uuid("order", 1 + random.nextInt(id)));
    return sql
        + switch (number % 4) {
          case 0 ->
              "DELETE FROM orders WHERE id = '%s';"
                  .formatted(uuid("order", 1 + random.nextInt(id)));
          case 1 ->
              "UPDATE customers SET email = 'moved%d@example.com' WHERE id = '%s';"
                  .formatted(number, anyCustomer(random));
          default -> "";
        };
  }

  private int orders() {
    return customers * ORDERS_PER_CUSTOMER;
  }

  private String order(int id, SplittableRandom random) {
    return "('%s',%d,'%s','new',%d.95,'%s')"
        .formatted(
            uuid("order", id),
            id,
            anyCustomer(random),
            random.nextInt(500),
            Texts.dateTime(random));
  }

  private static String items(int order, SplittableRandom random) {
    return IntStream.range(0, ITEMS_PER_ORDER)
        .mapToObj(
            line ->
                "(UUID_TO_BIN('%s'),'%s',%d,'%s',%d)"
                    .formatted(
                        uuid("item" + line, order),
                        uuid("order", order),
                        line,
                        Texts.words(4, random),
                        1 + random.nextInt(5)))
        .collect(Collectors.joining(","));
  }

  private UUID anyCustomer(SplittableRandom random) {
    return uuid("customer", 1 + random.nextInt(customers));
  }

  private static UUID uuid(String kind, int id) {
    return UUID.nameUUIDFromBytes((kind + ":" + id).getBytes(UTF_8));
  }
}

package dev.lockstep.testbed.bench;

import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;

/** The tables that a benchmark runs on, their rows, and the transactions that change them. */
interface Dataset {
  /** The statements that create the tables. */
  List<String> schema();

  void fill(Source source, SplittableRandom random) throws SQLException;

  /** How many transactions make a backlog. */
  int backlog();

  /** The statements of the transaction with this number, without its BEGIN and COMMIT. */
  String transaction(int number, SplittableRandom random);
}

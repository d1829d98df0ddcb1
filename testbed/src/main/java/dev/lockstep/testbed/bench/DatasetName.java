package dev.lockstep.testbed.bench;

import java.util.Locale;
import java.util.function.IntUnaryOperator;

/** The datasets that {@code --dataset} can name. */
enum DatasetName {
  SYSBENCH,
  ORDERS,
  DOCUMENTS,
  LOG,
  BLOBS,
  TABLES,
  MIGRATIONS;

  Dataset scaled(double scale) {
    IntUnaryOperator times = count -> (int) (count * scale);
    return switch (this) {
      case SYSBENCH -> Sysbench.scaled(scale);
      case ORDERS -> new Orders(times.applyAsInt(40_000), times.applyAsInt(20_000));
      case DOCUMENTS -> new Documents(times.applyAsInt(200_000), times.applyAsInt(40_000));
      case LOG -> new EventLog(times.applyAsInt(1_000_000), times.applyAsInt(100_000));
      case BLOBS -> new Blobs(times.applyAsInt(1_000), times.applyAsInt(3_000));
      case TABLES -> new Sysbench(times.applyAsInt(800), 100, times.applyAsInt(40_000));
      case MIGRATIONS ->
          new Migrations(
              new Sysbench(
                  100, 500, times.applyAsInt(300) * Migrations.TRANSACTIONS_PER_MIGRATION));
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

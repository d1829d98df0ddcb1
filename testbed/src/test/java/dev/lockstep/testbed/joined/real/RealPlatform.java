package dev.lockstep.testbed.joined.real;

import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.joined.Platform;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The testbed's shared MySQL servers, broker and worker. */
final class RealPlatform implements Platform, AutoCloseable {
  private static final long WRITE_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final Pipeline pipeline = Pipeline.create();
  private final List<RealSink> sinks = new ArrayList<>();

  @Override
  public Database database() {
    return new RealDatabase(pipeline.source(), pipeline.database(), List.of());
  }

  @Override
  public Source source() {
    return new RealSource(pipeline);
  }

  @Override
  public Sink addSink(String suffix) {
    RealSink sink =
        new RealSink(
            pipeline,
            sinks.isEmpty() ? pipeline.sink() : pipeline.addSink(pipeline.sink().target(), suffix));
    sinks.add(sink);
    return sink;
  }

  @Override
  public Publisher addPublisher() {
    return new RealPublisher(pipeline, dev.lockstep.testbed.Publisher.of(pipeline, "pub"));
  }

  @Override
  public boolean losesRecords() {
    return false;
  }

  @Override
  public void letRun() {}

  @Override
  public void await(String what, BooleanSupplier condition) {
    pipeline.await(what, condition::getAsBoolean);
  }

  @Override
  public void whileWriting(Runnable write, Runnable work) {
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> application =
        CompletableFuture.runAsync(
            () -> {
              for (int writes = 1; !done.get(); writes++) {
                write.run();
                if (writes == 10) {
                  createOrDropStateDatabase();
                }
                LockSupport.parkNanos(WRITE_PAUSE_NANOS);
              }
            });
    try {
      work.run();
    } finally {
      done.set(true);
    }
    application.join();
  }

  /** The source's wildcard, if it has one, matches this database and must pass over it. */
  private void createOrDropStateDatabase() {
    SinkIdentity upstream = new SinkIdentity(pipeline.database() + "_state", "upstream");
    try (Connection connection = pipeline.source().connect()) {
      StateRepository state = new StateRepository(connection, upstream);
      if (state.exists()) {
        pipeline.sql("DROP DATABASE " + upstream.stateDatabase());
      } else {
        state.create();
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    pipeline.close();
    sinks.forEach(RealSink::close);
  }
}

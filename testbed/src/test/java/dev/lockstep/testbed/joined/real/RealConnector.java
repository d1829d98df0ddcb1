package dev.lockstep.testbed.joined.real;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.joined.Platform;

/** A connector on the shared worker. */
abstract class RealConnector implements Platform.Connector {
  final Pipeline pipeline;
  final Connector connector;

  RealConnector(Pipeline pipeline, Connector connector) {
    this.pipeline = pipeline;
    this.connector = connector;
  }

  @Override
  public String name() {
    return connector.name();
  }

  @Override
  public void set(String key, Object value) {
    connector.set(key, value);
  }

  @Override
  public void start() {
    connector.start();
  }

  @Override
  public void stop() {
    connector.stop();
  }

  @Override
  public void restartTask() {
    pipeline.worker().client().restartTask(name());
  }
}

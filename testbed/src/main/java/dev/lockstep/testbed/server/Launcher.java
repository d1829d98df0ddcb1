package dev.lockstep.testbed.server;

import java.nio.file.Path;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Runs mysqld over one data directory, as a local process or in a container. */
interface Launcher extends AutoCloseable {
  /** Starts the server on this loopback port, and returns once it is ready. */
  void start(int port, List<String> options, BooleanSupplier ready);

  /** Feeds a file to the mysql client, as root. */
  void client(int port, List<String> arguments, Path input);

  /** The mysql client, as a person on this machine would call it. */
  String clientProgram();

  void kill();

  void stop();

  long pid();

  Path dataDirectory();

  /** Ends the server and deletes its data. */
  @Override
  void close();
}

package dev.lockstep.testbed.kafka;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Stream;

/** The flags of a JVM that runs one of Kafka's programs, with only Kafka's jars. */
public record Jvm(List<String> flags) {
  private static final String LOGGING = "kafka-log4j2.properties";

  /** Starts fast on few cores, at the cost of peak speed. The heap is as for -Xmx. */
  public static Jvm quick(String heap) {
    return stock(heap).with("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
  }

  /** The JVM's own choice of compilers and collector, for measurements. */
  public static Jvm stock(String heap) {
    return new Jvm(List.of("-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError"));
  }

  /** A small heap, and defaults that expose code which leans on them. */
  public static Jvm awkward() {
    return quick("512m").with("-Duser.timezone=Pacific/Chatham", "-Dfile.encoding=ISO-8859-1");
  }

  public Jvm with(String... more) {
    return new Jvm(Stream.concat(flags.stream(), Stream.of(more)).toList());
  }

  /** Runs a main class whose last argument is a file of settings. */
  Child start(Path log, Map<String, String> settings, String mainClass, String... arguments) {
    Path logging = log.resolveSibling(LOGGING);
    Path settingsFile = log.resolveSibling("settings.properties");
    Properties properties = new Properties();
    properties.putAll(settings);
    try (InputStream in = Objects.requireNonNull(Jvm.class.getResourceAsStream("/" + LOGGING));
        OutputStream out = Files.newOutputStream(settingsFile)) {
      Files.copy(in, logging, StandardCopyOption.REPLACE_EXISTING);
      properties.store(out, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-Dlog4j2.configurationFile=" + logging);
    command.add("-Dlockstep.log=" + System.getProperty("lockstep.log", "INFO"));
    command.add("-Djava.rmi.server.hostname=" + Ports.HOST);
    command.addAll(flags);
    command.add(mainClass);
    command.addAll(List.of(arguments));
    command.add(settingsFile.toString());
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("CLASSPATH", classpath());
    return Child.start(mainClass, builder, log);
  }

  private static String classpath() {
    Path file = Directories.project().resolve("testbed/kafka/target/classpath.txt");
    try {
      return Files.readString(file).strip();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + file + ". Run mvn -DskipTests package.", e);
    }
  }
}

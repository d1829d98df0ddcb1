package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.kafka.Jvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that all measurements share. */
final class Options {
  @Option(names = "--scale", description = "Multiplies the rows and the backlog")
  double scale = 1;

  @Option(names = "--rounds", description = "Backlogs to catch up with; later ones meet warm JVMs")
  int rounds = 1;

  @Option(names = "--target", description = "An option for each target's mysqld")
  List<String> target = new ArrayList<>();

  @Option(names = "--source", description = "A setting for Lockstep's source, as key=value")
  Map<String, String> source = new HashMap<>();

  @Option(names = "--sink", description = "A setting for Lockstep's sink, as key=value")
  Map<String, String> sink = new HashMap<>();

  @Option(names = "--profile", description = "Write a flight recording of each worker here")
  private @Nullable Path profile;

  Jvm jvm(String name, String heap) {
    Jvm jvm = Jvm.stock(heap);
    return profile == null
        ? jvm
        : jvm.with(
            "-XX:StartFlightRecording=settings=profile,filename="
                + profile.toAbsolutePath().resolve(name + ".jfr"));
  }

  OnConnect.Setup setup() {
    return new OnConnect.Setup(jvm("lockstep", "2g"), false, Duration.ZERO, target);
  }

  Lockstep lockstep(Source data, OnConnect.Setup setup) {
    return new Lockstep(data, Servers.target(setup.targetOptions()), setup, source, sink);
  }
}

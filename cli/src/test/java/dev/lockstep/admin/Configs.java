package dev.lockstep.admin;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds connectors in config files, without a server. Each secret that is asked for is "typed". */
public final class Configs implements Environment {
  public final Map<String, String> variables = new HashMap<>();
  public final List<String> questions = new ArrayList<>();
  private final Path directory;
  private final List<Path> files = new ArrayList<>();

  public Configs(Path directory) {
    this.directory = directory;
  }

  public Configs source(Map<String, String> settings) throws IOException {
    return add(
        Map.of("name", "source", "connector.class", "LockstepSource", "topic", "t"), settings);
  }

  public Configs sink(String name, Map<String, String> settings) throws IOException {
    return add(Map.of("name", name, "connector.class", "LockstepSink", "topics", "t"), settings);
  }

  private Configs add(Map<String, String> identity, Map<String, String> settings)
      throws IOException {
    Map<String, String> config = new HashMap<>(settings);
    config.putAll(identity);
    config.putAll(Map.of("database.hostname", "127.0.0.1", "database.user", "nobody"));
    config.putIfAbsent("database.password", "");
    Path file = Files.createTempFile(directory, "connector", ".json");
    new ObjectMapper().writeValue(file.toFile(), config);
    files.add(file);
    return this;
  }

  public Cluster cluster() throws InterruptedException {
    return Cluster.find(
        new Selection(null, files, List.of(), null, Map.of(), null, false, null), this);
  }

  @Override
  public Map<String, String> variables() {
    return variables;
  }

  @Override
  public Optional<String> ask(String question) {
    return Optional.empty();
  }

  @Override
  public Optional<String> askSecret(String question) {
    questions.add(question);
    return Optional.of("typed");
  }
}

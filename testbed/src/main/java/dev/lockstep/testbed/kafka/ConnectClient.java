package dev.lockstep.testbed.kafka;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.lockstep.sync.embedded.DataDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Connect's REST API. A request that meets a rebalance is sent again. */
public final class ConnectClient {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final Pattern TRANSIENT =
      Pattern.compile("(?i)rebalanc|leader|forward|conflicting operation|stale|still starting");

  /** The worker's answer to a request that it would not carry out. */
  public static final class Rejected extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final int status;

    Rejected(String request, int status, String answer) {
      super(request + " gave " + status + ": " + answer);
      this.status = status;
    }

    public int status() {
      return status;
    }
  }

  private final URI url;
  private final @Nullable String userInfo;

  ConnectClient(URI url) {
    this(url, null);
  }

  private ConnectClient(URI url, @Nullable String userInfo) {
    this.url = url;
    this.userInfo = userInfo;
  }

  /** The worker of the {@code sync} that runs in this directory, once that worker is up. */
  public static Optional<ConnectClient> ofSync(Path directory) {
    try {
      return DataDirectory.running(directory)
          .map(access -> new ConnectClient(URI.create(access.url()), access.userInfo()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public URI url() {
    return url;
  }

  public List<String> connectors() {
    return request("GET", "/connectors", null).valueStream().map(JsonNode::asText).toList();
  }

  public void create(String name, Map<String, String> config) {
    request("POST", "/connectors", Map.of("name", name, "config", config));
  }

  /** Replaces the config, or creates the connector. Its task restarts a little later. */
  public void update(String name, Map<String, String> config) {
    request("PUT", path(name, "/config"), config);
  }

  public void delete(String name) {
    request("DELETE", path(name, ""), null);
  }

  /** The errors that validation finds, by config key. */
  public Map<String, String> validate(Map<String, String> config) {
    Map<String, String> named = new HashMap<>(config);
    named.putIfAbsent("name", "validation");
    String path = "/connector-plugins/" + config.get("connector.class") + "/config/validate";
    Map<String, String> errors = new TreeMap<>();
    for (JsonNode key : request("PUT", path, named).path("configs")) {
      for (JsonNode error : key.at("/value/errors")) {
        errors.merge(key.at("/value/name").asText(), error.asText(), (a, b) -> a + "\n" + b);
      }
    }
    return errors;
  }

  /** Returns once the task is paused. */
  public void pause(String name) {
    request("PUT", path(name, "/pause"), null);
    awaitStatus(name, status -> status.taskState().equals("PAUSED"));
  }

  /** Returns once the task has started, whether it then runs or fails. */
  public void resume(String name) {
    request("PUT", path(name, "/resume"), null);
    awaitStatus(
        name, status -> status.taskState().equals("RUNNING") || status.failure().isPresent());
  }

  /** Returns once the task is gone, so that offsets may be changed. */
  public void stop(String name) {
    request("PUT", path(name, "/stop"), null);
    awaitStatus(name, status -> status.state().equals("STOPPED") && status.taskState().isEmpty());
  }

  /** Restarts the connector and its task. From its return on, no status shows an older failure. */
  public void restart(String name) {
    stop(name);
    resume(name);
  }

  /** Makes a new instance of the connector, which reads its config providers again. */
  public void restartConnector(String name) {
    request("POST", path(name, "/restart"), null);
  }

  /** Restarts the task in place. The status may lag behind for a moment. */
  public void restartTask(String name) {
    request("POST", path(name, "/tasks/0/restart"), null);
  }

  public ConnectorStatus status(String name) {
    try {
      return new ConnectorStatus(request("GET", path(name, "/status"), null));
    } catch (Rejected e) {
      if (e.status() != 404) {
        throw e;
      }
      return new ConnectorStatus(MissingNode.getInstance());
    }
  }

  /** An array of objects, each with a {@code partition} and an {@code offset}. */
  public JsonNode offsets(String name) {
    return request("GET", path(name, "/offsets"), null).path("offsets");
  }

  /** Sets one offset of a stopped connector. Both parts are maps or JSON nodes. */
  public void alterOffset(String name, Object partition, Object offset) {
    Object entry = Map.of("partition", partition, "offset", offset);
    request("PATCH", path(name, "/offsets"), Map.of("offsets", List.of(entry)));
  }

  public void resetOffsets(String name) {
    request("DELETE", path(name, "/offsets"), null);
  }

  /** Any request; the body is written as JSON. */
  public JsonNode request(String method, String path, @Nullable Object body) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    try {
      while (true) {
        HttpResponse<String> response = send(method, path, body);
        int status = response.statusCode();
        if (status < 300) {
          return JSON.readTree(response.body());
        }
        boolean retriable =
            (status == 409 || status >= 500) && TRANSIENT.matcher(response.body()).find();
        if (!retriable || System.nanoTime() - deadline > 0) {
          throw new Rejected(method + " " + path, status, message(response.body()));
        }
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
      }
    } catch (IOException e) {
      throw new UncheckedIOException("The worker at " + url + " does not answer", e);
    }
  }

  boolean isHealthy() {
    try {
      return send("GET", "/health", null).statusCode() == 200;
    } catch (IOException e) {
      return false;
    }
  }

  private void awaitStatus(String name, Predicate<ConnectorStatus> wanted) {
    await("the status of " + name)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(50))
        .atMost(PATIENCE)
        .until(() -> status(name), wanted);
  }

  private HttpResponse<String> send(String method, String path, @Nullable Object body)
      throws IOException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(url.resolve(path))
            .timeout(PATIENCE)
            .header("Content-Type", "application/json")
            .method(
                method, BodyPublishers.ofString(body == null ? "" : JSON.writeValueAsString(body)));
    if (userInfo != null) {
      byte[] login = userInfo.getBytes(StandardCharsets.UTF_8);
      request.header("Authorization", "Basic " + Base64.getEncoder().encodeToString(login));
    }
    try {
      return HTTP.send(request.build(), BodyHandlers.ofString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted during " + method + " " + path, e);
    }
  }

  private static String message(String answer) throws IOException {
    return answer.startsWith("{") ? JSON.readTree(answer).path("message").asText(answer) : answer;
  }

  private static String path(String name, String rest) {
    String encoded = URLEncoder.encode(name, StandardCharsets.UTF_8).replace("+", "%20");
    return "/connectors/" + encoded + rest;
  }
}

package dev.lockstep.admin.connect;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.common.task.Backoff;
import dev.lockstep.sync.embedded.DataDirectory;
import dev.lockstep.sync.embedded.RestAccess;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** Connect's REST API. */
public final class ConnectApi {
  private static final String USER_INFO = "LOCKSTEP_CONNECT_USER_INFO";
  private static final String AUTHORIZATION = "LOCKSTEP_CONNECT_AUTHORIZATION";
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  /** A worker lets a change take 90 s, and its own answer says more than a timeout does. */
  private static final Duration CHANGE_TIMEOUT = Duration.ofSeconds(100);

  private static final ObjectMapper JSON = new ObjectMapper();

  private final String url;
  private final Optional<String> authorization;

  /** The directory of the {@code sync} whose worker this is. */
  private final @Nullable Path directory;

  private final HttpClient http;

  private ConnectApi(String url, Optional<String> authorization, @Nullable Path directory) {
    this.url = url;
    this.authorization = authorization;
    this.directory = directory;
    this.http = clientFor(url);
  }

  /** A client's default TLS context reads the JVM's CAs, which plain HTTP need not wait for. */
  private static HttpClient clientFor(String url) {
    HttpClient.Builder client =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(TIMEOUT);
    try {
      if (url.startsWith("http://")) {
        client.sslContext(SSLContext.getInstance("TLS")).sslParameters(new SSLParameters());
      }
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has TLS", e);
    }
    return client.build();
  }

  /**
   * The worker that the selection names. Otherwise it is that of {@code $LOCKSTEP_CONNECT}, of a
   * {@code sync} in the default directory, or on Connect's default port.
   */
  public static ConnectApi of(Selection selection, Environment environment) {
    Path directory = selection.directory();
    if (directory == null) {
      return Optional.ofNullable(selection.connect())
          .or(() -> environment.variable("LOCKSTEP_CONNECT"))
          .map(url -> at(url, environment))
          .or(() -> ofSync(DataDirectory.DEFAULT))
          .orElseGet(() -> at("localhost:8083", environment));
    } else if (selection.connect() != null) {
      throw Failure.invalid("Give --dir or --connect, not both.");
    }
    return ofSync(directory).orElseThrow(() -> noSync(directory));
  }

  private static ConnectApi at(String typed, Environment environment) {
    String url = (typed.contains("://") ? "" : "http://") + typed.strip().replaceFirst("/+$", "");
    if (url.contains("@")) {
      throw Failure.invalid("Put Connect's user:password in %s, not in its URL.", USER_INFO);
    }
    Optional<String> authorization =
        environment
            .variable(AUTHORIZATION)
            .map(String::strip)
            .or(() -> environment.variable(USER_INFO).map(ConnectApi::basic));
    // The HTTP client's own refusal would quote the secret.
    if (authorization.filter(value -> !value.matches("\\p{Print}*")).isPresent()) {
      throw Failure.invalid("%s must be one line of ASCII, as in Bearer TOKEN.", AUTHORIZATION);
    }
    return new ConnectApi(url, authorization, null);
  }

  private static String basic(String userInfo) {
    return "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(StandardCharsets.UTF_8));
  }

  private static Optional<ConnectApi> ofSync(Path directory) {
    return running(directory)
        .map(
            access ->
                new ConnectApi(access.url(), Optional.of(basic(access.userInfo())), directory));
  }

  private static Optional<RestAccess> running(Path directory) {
    try {
      return DataDirectory.running(directory);
    } catch (IOException e) {
      throw Failure.of(e);
    }
  }

  private static Failure noSync(Path directory) {
    return Failure.error(
        "No lockstep sync runs in %s, or it is still starting. Start it, or name its directory"
            + " with --dir.",
        directory.toAbsolutePath().normalize());
  }

  /** Each connector's config, by its name. */
  public Map<String, Map<String, String>> configs() throws InterruptedException {
    Map<String, Map<String, String>> configs = new TreeMap<>();
    list("info").forEachEntry((name, each) -> configs.put(name, flat(each.at("/info/config"))));
    return configs;
  }

  boolean belongsToSync() {
    return directory != null;
  }

  /** The values of a {@code sync}'s placeholders. Any other worker tells none. */
  Map<String, String> placeholders() throws InterruptedException {
    return directory == null ? Map.of() : flat(get(RestAccess.PLACEHOLDERS, "placeholders"));
  }

  static Map<String, String> flat(JsonNode json) {
    Map<String, String> config = new HashMap<>();
    json.propertyStream()
        .filter(entry -> !entry.getValue().isNull())
        .forEach(entry -> config.put(entry.getKey(), entry.getValue().asText()));
    return config;
  }

  /** The offsets that the worker has stored for the connector. */
  public JsonNode offsets(String name) throws InterruptedException {
    return get("/connectors/" + encoded(name) + "/offsets", "offsets");
  }

  /** Each connector's health, by its name. */
  public Map<String, Health> health() throws InterruptedException {
    Map<String, Health> health = new TreeMap<>();
    list("status").forEachEntry((name, each) -> health.put(name, Health.of(each.path("status"))));
    return health;
  }

  /** Ends the connector's task, and keeps its config. */
  public void stop(String name) throws InterruptedException {
    put("/connectors/" + encoded(name) + "/stop", null);
  }

  /** Stops those of the connectors that exist, and returns once their tasks have ended. */
  public void stopAll(Collection<String> names, Poller poller) throws InterruptedException {
    List<String> running = running(names);
    for (String name : running) {
      stop(name);
    }
    for (running = running(names); !running.isEmpty(); running = running(names)) {
      poller.pause("Stopping " + String.join(", ", running));
    }
  }

  private List<String> running(Collection<String> names) throws InterruptedException {
    Map<String, Health> health = health();
    return names.stream()
        .filter(name -> health.containsKey(name) && !health.get(name).stopped())
        .toList();
  }

  public void createStopped(String name, Map<String, String> config) throws InterruptedException {
    change(
        "POST", "/connectors", Map.of("name", name, "config", config, "initial_state", "STOPPED"));
  }

  public void delete(String name) throws InterruptedException {
    change("DELETE", "/connectors/" + encoded(name), null);
  }

  /** The offset that a source or a publisher has stored for a topic. */
  public Optional<Map<String, Object>> offset(String name, String topic)
      throws InterruptedException {
    return offsets(name)
        .path("offsets")
        .valueStream()
        .filter(stored -> stored.at("/partition/topic").asText().equals(topic))
        .findAny()
        .map(stored -> JSON.convertValue(stored.path("offset"), new TypeReference<>() {}));
  }

  /** Stores the offset of a publisher that is stopped. */
  public void setOffset(String name, String topic, Map<String, ?> offset)
      throws InterruptedException {
    Map<String, ?> entry = Map.of("partition", Map.of("topic", topic), "offset", offset);
    change("PATCH", "/connectors/" + encoded(name) + "/offsets", Map.of("offsets", List.of(entry)));
  }

  /** Starts a connector that is stopped or paused. One that runs is left alone. */
  public void resume(String name) throws InterruptedException {
    put("/connectors/" + encoded(name) + "/resume", null);
  }

  /** Deletes the offsets of a connector that is stopped. */
  public void resetOffsets(String name) throws InterruptedException {
    change("DELETE", "/connectors/" + encoded(name) + "/offsets", null);
  }

  /** Creates the connector, or replaces its config. */
  public void configure(String name, Map<String, String> config) throws InterruptedException {
    put("/connectors/" + encoded(name) + "/config", config);
  }

  /** The errors that the worker finds in a config. */
  public List<String> validate(Map<String, String> config) throws InterruptedException {
    List<String> errors = new ArrayList<>();
    String plugin = encoded(config.getOrDefault("connector.class", "").strip());
    put("/connector-plugins/" + plugin + "/config/validate", config)
        .path("configs")
        .forEach(key -> key.at("/value/errors").forEach(error -> errors.add(error.asText())));
    return errors.stream().distinct().toList();
  }

  private static String encoded(String name) {
    return URLEncoder.encode(name, StandardCharsets.UTF_8).replace("+", "%20");
  }

  private JsonNode put(String path, @Nullable Map<String, String> body)
      throws InterruptedException {
    return change("PUT", path, body);
  }

  private JsonNode change(String method, String path, @Nullable Map<String, ?> body)
      throws InterruptedException {
    HttpRequest request =
        request(path)
            .timeout(CHANGE_TIMEOUT)
            .header("Content-Type", "application/json")
            .method(
                method,
                HttpRequest.BodyPublishers.ofString(
                    body == null ? "" : JSON.valueToTree(body).toString()))
            .build();
    Instant giveUp = Instant.now().plus(TIMEOUT);
    HttpResponse<byte[]> response = send(request);
    Backoff backoff = Backoff.forServer();
    // A worker answers with 409 or 5xx while its group rebalances.
    while ((response.statusCode() == 409 || response.statusCode() >= 500)
        && Instant.now().isBefore(giveUp)) {
      backoff.sleep();
      response = send(request);
    }
    JsonNode answer = parse(response.body()).orElseGet(JSON::missingNode);
    if (response.statusCode() >= 300) {
      throw Failure.error(
          "Connect at %s answered %d to %s %s: %s",
          url, response.statusCode(), method, path, answer.path("message").asText());
    }
    return answer;
  }

  private JsonNode list(String expansion) throws InterruptedException {
    return get("/connectors?expand=" + expansion, "list of connectors");
  }

  private JsonNode get(String path, String what) throws InterruptedException {
    HttpResponse<byte[]> response = send(request(path).build());
    int status = response.statusCode();
    return parse(response.body())
        .filter(body -> status == 200 && body.isObject())
        .orElseThrow(
            () ->
                Failure.error(
                    "%s answered HTTP %d, with no %s. Check that it is a Connect"
                        + " worker, and that it has started.",
                    url, status, what));
  }

  private HttpResponse<byte[]> send(HttpRequest request) throws InterruptedException {
    // Once a sync has ended, any local user may listen on its port.
    if (directory != null && running(directory).filter(now -> now.url().equals(url)).isEmpty()) {
      throw Failure.error("The lockstep sync in %s has ended.", directory);
    }
    HttpResponse<byte[]> response;
    try {
      response = http.send(request, HttpResponse.BodyHandlers.ofByteArray());
    } catch (IOException e) {
      if (e instanceof HttpTimeoutException && !(e instanceof HttpConnectTimeoutException)) {
        throw Failure.error(
            "Connect at %s did not answer %s %s in time. It may be rebalancing. Run the command"
                + " again.",
            url, request.method(), request.uri().getPath());
      }
      String cause = Objects.toString(e.getMessage(), "no connection");
      throw directory != null
          ? Failure.error("The lockstep sync in %s does not answer (%s).", directory, cause)
          : Failure.error(
              "Cannot reach Connect at %s (%s). Name a worker with --connect URL, a running sync"
                  + " with --dir DIR, or the connectors' files with --config FILE.",
              url, cause);
    }
    int status = response.statusCode();
    if (status == 401) {
      throw Failure.error(
          "Connect at %s answered 401. Set %s to user:password, or %s to a whole Authorization"
              + " header.",
          url, USER_INFO, AUTHORIZATION);
    } else if (status == 403) {
      throw Failure.error(
          "Connect at %s answered 403: this account may not %s %s. Give it that right, or name"
              + " another in %s.",
          url, request.method(), request.uri().getPath(), USER_INFO);
    }
    return response;
  }

  private static Optional<JsonNode> parse(byte[] body) {
    try {
      return Optional.of(JSON.readTree(body));
    } catch (IOException notJson) {
      return Optional.empty();
    }
  }

  private HttpRequest.Builder request(String path) {
    HttpRequest.Builder request;
    try {
      request = HttpRequest.newBuilder(URI.create(url + path));
    } catch (IllegalArgumentException e) {
      throw Failure.invalid("'%s' is no URL such as http://localhost:8083.", url);
    }
    authorization.ifPresent(value -> request.header("Authorization", value));
    return request.timeout(TIMEOUT);
  }

  @Override
  public String toString() {
    return url;
  }
}

package dev.lockstep.testbed.kafka;

import dev.lockstep.testbed.process.Archive;
import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A real Apicurio registry, in memory, that serves Confluent's API and enforces BACKWARD. */
public final class SchemaRegistry implements AutoCloseable {
  private static final String VERSION = "2.6.13.Final";

  private final int port = Ports.free();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Child child;

  private SchemaRegistry() {
    Path home = Archive.unpacked("io.apicurio:apicurio-registry-app:" + VERSION + ":tar.gz:all");
    Path directory = Directories.fresh("registry");
    List<String> command =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx256m",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Dquarkus.http.host=" + Ports.HOST,
            "-Dquarkus.http.port=" + port,
            "-Dregistry.enable.sentry=false",
            "-DCoreEnvironmentBean.socketProcessIdPort=" + Ports.free(),
            "-jar",
            home.resolve("apicurio-registry-app-" + VERSION + "-runner.jar").toString());
    child =
        Child.start(
            "Apicurio",
            new ProcessBuilder(command).directory(directory.toFile()),
            directory.resolve("registry.log"));
    child.awaitReady(this::enforceBackward);
  }

  public static SchemaRegistry start() {
    return new SchemaRegistry();
  }

  public int port() {
    return port;
  }

  /** The value for {@code schema.registry.url}. */
  public String url() {
    return urlAt(port);
  }

  /** The same through a proxy's port. */
  public static String urlAt(int port) {
    return "http://" + Ports.HOST + ":" + port + "/apis/ccompat/v7";
  }

  /** All that a connector needs in order to use Avro. */
  public Map<String, String> converterConfig() {
    return Map.of(
        "value.converter",
        "dev.lockstep.avro.AvroConverter",
        "value.converter.schema.registry.url",
        url());
  }

  /** The body of the answer to a GET, such as of {@code /subjects}. */
  public String get(String path) {
    return send(request(path)).body();
  }

  private boolean enforceBackward() {
    try {
      return send(request("/config")
                  .header("Content-Type", "application/vnd.schemaregistry.v1+json")
                  .PUT(HttpRequest.BodyPublishers.ofString("{\"compatibility\":\"BACKWARD\"}")))
              .statusCode()
          == 200;
    } catch (UncheckedIOException e) {
      return false;
    }
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(url() + path)).timeout(Duration.ofMinutes(1));
  }

  private HttpResponse<String> send(HttpRequest.Builder request) {
    try {
      return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    child.kill();
  }
}

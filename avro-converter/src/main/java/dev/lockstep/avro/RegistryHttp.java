package dev.lockstep.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a request until the registry answers it. Retries happen here rather than through a
 * RetriableException, because a worker does not retry a conversion unless it is configured to.
 */
final class RegistryHttp {
  private static final Logger LOG = LoggerFactory.getLogger(RegistryHttp.class);
  private static final String CONTENT_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final Set<Integer> TRANSIENT = Set.of(408, 429, 500, 502, 503, 504);
  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 5000;

  record Answer(String url, int status, String body) {}

  private final AvroConfig config;
  private final List<String> urls;
  private final Map<String, String> authHeaders;
  private final HttpClient client;
  private int current;

  RegistryHttp(AvroConfig config) {
    this.config = config;
    urls = config.urls();
    authHeaders = config.authHeaders();
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofMillis(config.connectTimeoutMillis()));
    SSLContext tls = RegistryTls.context(config);
    client = (tls == null ? builder : builder.sslContext(tls)).build();
  }

  /** A POST of the body, or a GET without one. */
  Answer call(String path, @Nullable String body) {
    long start = System.nanoTime();
    for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      String trouble = "";
      for (int tried = 0; tried < urls.size(); tried++) {
        String url = urls.get(current);
        try {
          Answer answer = send(url, path, body);
          if (!TRANSIENT.contains(answer.status())) {
            return answer;
          }
          trouble = url + " answered " + answer.status();
        } catch (IOException e) {
          refuseIfUntrusted(url, e);
          trouble = url + ": " + e;
        }
        current = (current + 1) % urls.size();
      }
      Duration waited = Duration.ofNanos(System.nanoTime() - start);
      if (waited.compareTo(config.retryTimeout()) >= 0) {
        throw new ConnectException(
            "The schema registry has been unavailable for %d s (%s). Restart the task when it is back; %s sets how long to wait."
                .formatted(waited.toSeconds(), trouble, AvroConfig.RETRY_TIMEOUT));
      }
      LOG.warn("The schema registry is unavailable ({}). Trying again in {} ms.", trouble, pause);
      sleep(pause);
    }
  }

  private Answer send(String url, String path, @Nullable String body) throws IOException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + path))
            .header("Accept", CONTENT_TYPE + ", application/json");
    authHeaders.forEach(request::header);
    if (body != null) {
      request.header("Content-Type", CONTENT_TYPE).POST(HttpRequest.BodyPublishers.ofString(body));
    }
    // The call is asynchronous so that the wait can time out: the request's own timeout does not
    // cover a response body that stalls.
    Future<HttpResponse<String>> pending =
        client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString(UTF_8));
    try {
      HttpResponse<String> response =
          pending.get(config.readTimeoutMillis(), TimeUnit.MILLISECONDS);
      return new Answer(url, response.statusCode(), response.body());
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
    } catch (TimeoutException e) {
      throw new IOException("no answer in " + config.readTimeoutMillis() + " ms", e);
    } catch (InterruptedException e) {
      throw interrupted(e);
    } finally {
      pending.cancel(true);
    }
  }

  private static void refuseIfUntrusted(String url, IOException failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        throw new ConnectException(
            "The certificate of the schema registry at %s was refused: %s. Put its CA in %struststore.location, and use a host name that the certificate holds."
                .formatted(url, cause.getMessage(), AvroConfig.SSL),
            failure);
      }
    }
  }

  private static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  private static ConnectException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new ConnectException("Interrupted while waiting for the schema registry.", cause);
  }
}

package dev.lockstep.sync.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.config.Settings;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.PreMatching;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.rest.ConnectRestExtension;
import org.apache.kafka.connect.rest.ConnectRestExtensionContext;

/**
 * Makes the worker's REST API refuse every request that lacks this run's secret, and gives the
 * placeholders' values to those that have it.
 */
public final class RestGuard implements ConnectRestExtension {
  /** The worker's setting that holds {@code user:password}. */
  static final String USER_INFO = "lockstep.rest.user.info";

  private String userInfo = "";

  @Override
  public void configure(Map<String, ?> settings) {
    userInfo = Objects.requireNonNull(settings.get(USER_INFO)).toString();
  }

  @Override
  public void register(ConnectRestExtensionContext context) {
    String header = "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(UTF_8));
    context.configurable().register(new Filter(header));
  }

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public void close() {}

  /** Runs before a path is looked up, so it guards Connect's internal paths too. */
  @PreMatching
  private record Filter(String expected) implements ContainerRequestFilter {
    @Override
    public void filter(ContainerRequestContext request) {
      String given = Objects.toString(request.getHeaderString(HttpHeaders.AUTHORIZATION), "");
      if (!MessageDigest.isEqual(given.getBytes(UTF_8), expected.getBytes(UTF_8))) {
        answer(
            request,
            Response.Status.UNAUTHORIZED,
            Map.of("message", "This worker belongs to lockstep sync. Use lockstep with --dir."));
      } else if (request.getUriInfo().getRequestUri().getPath().equals(RestAccess.PLACEHOLDERS)) {
        answer(request, Response.Status.OK, Placeholders.values());
      }
    }

    private static void answer(
        ContainerRequestContext request, Response.Status status, Map<String, String> body) {
      request.abortWith(
          Response.status(status).type(MediaType.APPLICATION_JSON).entity(body).build());
    }

    @Override
    public String toString() {
      return "RestGuard";
    }
  }
}

package dev.lockstep.sync.embedded;

/**
 * How to reach the worker of a running {@code sync}. Both parts are new at each start.
 *
 * @param userInfo {@code user:password}, for HTTP's basic authentication
 */
public record RestAccess(String url, String userInfo) {
  /** A GET of this path returns a JSON object with the value of each placeholder. */
  public static final String PLACEHOLDERS = "/lockstep/placeholders";

  @Override
  public String toString() {
    return url;
  }
}

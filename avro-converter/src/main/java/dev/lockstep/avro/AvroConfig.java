package dev.lockstep.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The converter's settings, under Confluent's names where Confluent has one. */
final class AvroConfig extends AbstractConfig {
  static final String URL = "schema.registry.url";
  static final String AUTO_REGISTER = "auto.register.schemas";
  static final String USER_INFO = "basic.auth.user.info";
  static final String TOKEN = "bearer.auth.token";
  static final String RETRY_TIMEOUT = "schema.registry.retry.timeout.ms";
  static final String SSL = "schema.registry.ssl.";
  private static final String PREFIXED_USER_INFO = "schema.registry." + USER_INFO;
  private static final String LOGICAL_CLUSTER = "bearer.auth.logical.cluster";
  private static final String IDENTITY_POOL = "bearer.auth.identity.pool.id";
  private static final String BASIC_SOURCE = "basic.auth.credentials.source";
  private static final String BEARER_SOURCE = "bearer.auth.credentials.source";
  private static final String CONNECT_TIMEOUT = "http.connect.timeout.ms";
  private static final String READ_TIMEOUT = "http.read.timeout.ms";
  private static final String STRATEGY = ".subject.name.strategy";

  AvroConfig(Map<String, ?> settings) {
    super(definition(), settings, false);
    if (!secret(USER_INFO).isEmpty() && !secret(TOKEN).isEmpty()) {
      throw new ConfigException("Set either %s or %s, not both.".formatted(USER_INFO, TOKEN));
    }
  }

  static ConfigDef definition() {
    ConfigDef definition =
        new ConfigDef()
            .define(
                URL,
                ConfigDef.Type.STRING,
                ConfigDef.NO_DEFAULT_VALUE,
                (key, value) -> parseUrls((String) value),
                Importance.HIGH,
                "The registry's URL, or several with commas, which are tried in turn.")
            .define(
                AUTO_REGISTER,
                ConfigDef.Type.BOOLEAN,
                true,
                Importance.MEDIUM,
                "Whether to register a new schema. If false, it must be there already.")
            .define(
                BASIC_SOURCE,
                ConfigDef.Type.STRING,
                "USER_INFO",
                CaseInsensitiveValidString.in("USER_INFO"),
                Importance.LOW,
                "Where basic credentials come from.")
            .define(
                USER_INFO,
                ConfigDef.Type.PASSWORD,
                "",
                Importance.MEDIUM,
                "user:password for basic authentication.")
            .define(
                PREFIXED_USER_INFO,
                ConfigDef.Type.PASSWORD,
                "",
                Importance.LOW,
                "Another name for " + USER_INFO + ", used if neither that nor a token is set.")
            .define(
                LOGICAL_CLUSTER,
                ConfigDef.Type.STRING,
                "",
                Importance.LOW,
                "The registry's logical cluster id, sent with the bearer token.")
            .define(
                IDENTITY_POOL,
                ConfigDef.Type.STRING,
                "",
                Importance.LOW,
                "The identity pool's id, sent with the bearer token.")
            .define(
                BEARER_SOURCE,
                ConfigDef.Type.STRING,
                "STATIC_TOKEN",
                CaseInsensitiveValidString.in("STATIC_TOKEN"),
                Importance.LOW,
                "Where the bearer token comes from.")
            .define(TOKEN, ConfigDef.Type.PASSWORD, "", Importance.MEDIUM, "A bearer token.")
            .define(
                RETRY_TIMEOUT,
                ConfigDef.Type.LONG,
                Duration.ofHours(1).toMillis(),
                Range.atLeast(0),
                Importance.LOW,
                "How long to keep trying while the registry is unavailable, before the task fails.")
            .define(
                CONNECT_TIMEOUT,
                ConfigDef.Type.INT,
                10_000,
                Range.atLeast(1),
                Importance.LOW,
                "The longest wait for a connection.")
            .define(
                READ_TIMEOUT,
                ConfigDef.Type.INT,
                30_000,
                Range.atLeast(1),
                Importance.LOW,
                "The longest wait for an answer.");
    for (String part : List.of("key", "value")) {
      definition.define(
          part + STRATEGY,
          ConfigDef.Type.STRING,
          "TopicRecordNameStrategy",
          (key, value) -> SubjectStrategy.parse(key, String.valueOf(value)),
          Importance.LOW,
          "TopicRecordNameStrategy, RecordNameStrategy or TopicNameStrategy.");
    }
    for (String store : List.of("truststore", "keystore")) {
      definition
          .define(
              SSL + store + ".location",
              ConfigDef.Type.STRING,
              "",
              Importance.LOW,
              "The " + store + "'s file.")
          .define(
              SSL + store + ".password",
              ConfigDef.Type.PASSWORD,
              "",
              Importance.LOW,
              "The " + store + "'s password.")
          .define(
              SSL + store + ".type",
              ConfigDef.Type.STRING,
              "PKCS12",
              Importance.LOW,
              "PKCS12 or JKS; a truststore may also be PEM.");
    }
    return definition.define(
        SSL + "key.password",
        ConfigDef.Type.PASSWORD,
        "",
        Importance.LOW,
        "The private key's password, if it is not the keystore's.");
  }

  /** The registry's URLs, without trailing slashes. */
  List<String> urls() {
    return parseUrls(getString(URL));
  }

  // No message repeats the value, which may hold a password.
  private static List<String> parseUrls(@Nullable String text) {
    List<String> urls =
        List.of((text == null ? "" : text).split(",")).stream()
            .map(url -> url.strip().replaceAll("/+$", ""))
            .filter(url -> !url.isEmpty())
            .toList();
    if (urls.stream().anyMatch(url -> url.contains("@"))) {
      throw new ConfigException(
          "%s holds credentials, which the worker would log. Move them to %s."
              .formatted(URL, USER_INFO));
    }
    if (urls.isEmpty() || !urls.stream().allMatch(AvroConfig::isHttp)) {
      throw new ConfigException(
          URL + " must be one or more http or https URLs, such as http://registry:8081.");
    }
    return urls;
  }

  private static boolean isHttp(String url) {
    try {
      return new URI(url).getAuthority() != null
          && url.toLowerCase(Locale.ROOT).matches("https?://.*");
    } catch (URISyntaxException e) {
      return false;
    }
  }

  /** The authentication headers, as Confluent's client sends them. */
  Map<String, String> authHeaders() {
    Map<String, String> headers = new HashMap<>();
    String token = headerValue(TOKEN, secret(TOKEN));
    if (token.isEmpty()) {
      String userInfo = secret(secret(USER_INFO).isEmpty() ? PREFIXED_USER_INFO : USER_INFO);
      if (!userInfo.isEmpty()) {
        headers.put(
            "Authorization",
            "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(UTF_8)));
      }
    } else {
      headers.put("Authorization", "Bearer " + token);
      headers.put("target-sr-cluster", headerValue(LOGICAL_CLUSTER, getString(LOGICAL_CLUSTER)));
      headers.put(
          "Confluent-Identity-Pool-Id", headerValue(IDENTITY_POOL, getString(IDENTITY_POOL)));
      headers.values().removeIf(String::isEmpty);
    }
    return headers;
  }

  private static String headerValue(String key, @Nullable String setting) {
    String value = setting == null ? "" : setting.strip();
    if (value.chars().anyMatch(c -> c < ' ' || c > '~')) {
      throw new ConfigException(
          key + " holds a line break or another character that no HTTP header takes. Remove it.");
    }
    return value;
  }

  String secret(String key) {
    Password password = getPassword(key);
    return password == null ? "" : password.value();
  }

  SubjectStrategy subjectStrategy(boolean isKey) {
    String key = (isKey ? "key" : "value") + STRATEGY;
    return SubjectStrategy.parse(key, getString(key));
  }

  boolean autoRegister() {
    return getBoolean(AUTO_REGISTER);
  }

  Duration retryTimeout() {
    return Duration.ofMillis(getLong(RETRY_TIMEOUT));
  }

  int connectTimeoutMillis() {
    return getInt(CONNECT_TIMEOUT);
  }

  int readTimeoutMillis() {
    return getInt(READ_TIMEOUT);
  }
}

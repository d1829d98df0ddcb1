package dev.lockstep.common.mysql;

import dev.lockstep.common.Refusal;
import java.io.File;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The TLS settings of an endpoint: its mode and its stores. */
final class Tls {
  static final String MODE = "database.ssl.mode";
  private static final String TRUST_STORE = "database.ssl.truststore";
  private static final String KEY_STORE = "database.ssl.keystore";
  private static final String LOCATION = ".location";
  private static final String PASSWORD = ".password";

  enum Mode {
    DISABLED,
    PREFERRED,
    REQUIRED,
    VERIFY_CA,
    VERIFY_IDENTITY
  }

  /**
   * Matches the host's text without a DNS lookup. Otherwise whoever answers for a name could
   * resolve it to loopback, and so make TLS optional.
   */
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|::1|(0{1,4}:){7}0{0,3}1");

  private final Mode mode;
  private final @Nullable Store trustStore;
  private final @Nullable Store keyStore;

  Tls(AbstractConfig config, String host) {
    String given = config.getString(MODE);
    mode =
        given != null
            ? Mode.valueOf(given.toUpperCase(Locale.ROOT))
            : LOOPBACK.matcher(host).matches() ? Mode.PREFERRED : Mode.REQUIRED;
    trustStore = verifies() ? Store.of(config, TRUST_STORE) : null;
    keyStore = mode == Mode.DISABLED ? null : Store.of(config, KEY_STORE);
  }

  static ConfigDef define(ConfigDef keys) {
    ConfigDef.Validator modes =
        ConfigDef.CaseInsensitiveValidString.in(
            Arrays.stream(Mode.values()).map(Mode::name).toArray(String[]::new));
    return keys.define(
            MODE,
            ConfigDef.Type.STRING,
            null,
            ConfigDef.LambdaValidator.with(
                (key, value) -> {
                  if (value != null) {
                    modes.ensureValid(key, value);
                  }
                },
                modes::toString),
            Importance.MEDIUM,
            "How connections to MySQL are secured. `DISABLED`: no TLS. `PREFERRED`: TLS if the"
                + " server offers it. `REQUIRED`: TLS, with any certificate. `VERIFY_CA`: the"
                + " certificate must come from a trusted CA. `VERIFY_IDENTITY`: it must also name"
                + " `database.hostname`. The default is `REQUIRED`, and `PREFERRED` where that is"
                + " `localhost` or a loopback address.")
        .define(
            TRUST_STORE + LOCATION,
            ConfigDef.Type.STRING,
            null,
            Importance.LOW,
            "Path, on every worker, of a JKS or PKCS12 file with the CAs that `VERIFY_CA` and"
                + " `VERIFY_IDENTITY` trust. Without it, they trust the JVM's CAs.")
        .define(
            TRUST_STORE + PASSWORD,
            ConfigDef.Type.PASSWORD,
            null,
            Importance.LOW,
            "The trust store's password.")
        .define(
            KEY_STORE + LOCATION,
            ConfigDef.Type.STRING,
            null,
            Importance.LOW,
            "Path, on every worker, of a JKS or PKCS12 file with the client's certificate and key,"
                + " for an account with `REQUIRE X509`.")
        .define(
            KEY_STORE + PASSWORD,
            ConfigDef.Type.PASSWORD,
            null,
            Importance.LOW,
            "The password of the key store and of the key in it.");
  }

  /** What to say if the server at this address does not offer TLS, which the mode requires. */
  String notOffered(String address) {
    return ("MySQL at %s offers no TLS, and %s is %s, so nothing was sent. Turn TLS on there. To"
            + " let rows travel unencrypted, set %2$s=PREFERRED.")
        .formatted(address, MODE, mode);
  }

  Mode mode() {
    return mode;
  }

  void configure(Properties driver) {
    driver.setProperty("sslMode", mode.name());
    driver.setProperty("fallbackToSystemKeyStore", "false");
    if (trustStore != null) {
      trustStore.configure(driver, "trustCertificateKeyStore");
    }
    if (keyStore != null) {
      keyStore.configure(driver, "clientCertificateKeyStore");
    }
  }

  /** Returns a problem for each key store or trust store that cannot be read. */
  List<Problem> problems() {
    List<Problem> problems = new ArrayList<>();
    for (Store store : Arrays.asList(trustStore, keyStore)) {
      if (store != null) {
        try {
          store.load();
        } catch (Refusal e) {
          problems.add(new Problem(store.key + LOCATION, String.valueOf(e.getMessage())));
        }
      }
    }
    return problems;
  }

  private boolean verifies() {
    return mode == Mode.VERIFY_CA || mode == Mode.VERIFY_IDENTITY;
  }

  private record Store(String key, File file, Password password) {
    static @Nullable Store of(AbstractConfig config, String key) {
      String location = config.getString(key + LOCATION);
      Password password = config.getPassword(key + PASSWORD);
      return location == null || location.isEmpty()
          ? null
          : new Store(key, new File(location), password == null ? new Password("") : password);
    }

    KeyStore load() {
      try {
        KeyStore store =
            KeyStore.getInstance(
                file, password.value().isEmpty() ? null : password.value().toCharArray());
        if (store.size() == 0) {
          throw new IOException("it shows no entry");
        }
        return store;
      } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
        throw new Refusal(
            "Cannot read %s (%s). Set %s to a JKS or PKCS12 file on the worker, and %s to its password."
                .formatted(file, e.getMessage(), key + LOCATION, key + PASSWORD),
            e);
      }
    }

    void configure(Properties driver, String prefix) {
      driver.setProperty(prefix + "Type", load().getType());
      driver.setProperty(prefix + "Url", file.toURI().toString());
      driver.setProperty(prefix + "Password", password.value());
    }
  }
}

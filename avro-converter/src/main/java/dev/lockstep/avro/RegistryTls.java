package dev.lockstep.avro;

import static dev.lockstep.avro.AvroConfig.SSL;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The configured trust store and client certificate. */
final class RegistryTls {
  private RegistryTls() {}

  /** Null if the JVM's own settings apply. */
  static @Nullable SSLContext context(AvroConfig config) {
    KeyStore trusted = load(config, SSL + "truststore");
    KeyStore own = load(config, SSL + "keystore");
    if (trusted == null && own == null) {
      return null;
    }
    try {
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(trusted);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(own == null ? null : keyManagers(config, own), trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new ConfigException(
          "Cannot set up TLS to the schema registry: %s. Check %skey.password."
              .formatted(e.getMessage(), SSL));
    }
  }

  private static KeyManager[] keyManagers(AvroConfig config, KeyStore own)
      throws GeneralSecurityException {
    String password = config.secret(SSL + "key.password");
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(
        own,
        (password.isEmpty() ? config.secret(SSL + "keystore.password") : password).toCharArray());
    return keys.getKeyManagers();
  }

  private static @Nullable KeyStore load(AvroConfig config, String prefix) {
    String location = config.getString(prefix + ".location");
    if (location == null || location.isEmpty()) {
      return null;
    }
    String type = config.getString(prefix + ".type");
    String password = config.secret(prefix + ".password");
    try (InputStream in = Files.newInputStream(Path.of(location))) {
      if (type.equalsIgnoreCase("PEM") && prefix.endsWith("truststore")) {
        return certificates(in);
      }
      KeyStore store = KeyStore.getInstance(type);
      store.load(in, password.isEmpty() ? null : password.toCharArray());
      return store;
    } catch (IOException | GeneralSecurityException e) {
      throw new ConfigException(
          prefix + ".location",
          location,
          "Cannot read it (%s). Check the path, %s.type and %s.password."
              .formatted(e, prefix, prefix));
    }
  }

  private static KeyStore certificates(InputStream pem)
      throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    for (Certificate certificate :
        CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
      store.setCertificateEntry("ca" + store.size(), certificate);
    }
    return store;
  }
}

package dev.lockstep.common.mysql;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertPathValidator;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.PKIXCertPathValidatorResult;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Judges a server's certificate by the JDBC driver's rules, so that all connections to a server
 * agree. The JDK's differ: they accept an expired CA, and no IP address as a common name.
 */
final class ServerTrust implements X509TrustManager {
  private static final int DNS_NAME = 2;
  private static final int IP_ADDRESS = 7;

  private final @Nullable X509TrustManager authorities;
  private final @Nullable String host;

  /** What is null is not checked. */
  ServerTrust(@Nullable X509TrustManager authorities, @Nullable String host) {
    this.authorities = authorities;
    this.host = host;
  }

  /** The CAs in a store, or without one the JVM's. */
  static X509TrustManager authorities(@Nullable KeyStore store) throws GeneralSecurityException {
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return (X509TrustManager) factory.getTrustManagers()[0];
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String keyExchange)
      throws CertificateException {
    for (X509Certificate certificate : chain) {
      certificate.checkValidity();
    }
    if (authorities != null) {
      anchor(chain).checkValidity();
      authorities.checkServerTrusted(chain, keyExchange);
    }
    if (host != null && !names(chain[0], host)) {
      throw new CertificateException("The server's certificate does not name " + host);
    }
  }

  private X509Certificate anchor(X509Certificate[] chain) throws CertificateException {
    try {
      PKIXParameters rules =
          new PKIXParameters(
              Arrays.stream(getAcceptedIssuers())
                  .map(issuer -> new TrustAnchor(issuer, null))
                  .collect(Collectors.toSet()));
      rules.setRevocationEnabled(false);
      var path = CertificateFactory.getInstance("X.509").generateCertPath(List.of(chain));
      var result = CertPathValidator.getInstance("PKIX").validate(path, rules);
      return ((PKIXCertPathValidatorResult) result).getTrustAnchor().getTrustedCert();
    } catch (GeneralSecurityException e) {
      throw new CertificateException(e);
    }
  }

  /** The common name counts only where there is no alternative name. */
  private static boolean names(X509Certificate certificate, String host)
      throws CertificateException {
    Collection<List<?>> alternatives =
        Objects.requireNonNullElse(certificate.getSubjectAlternativeNames(), List.of());
    List<String> names =
        alternatives.stream()
            .filter(name -> name.get(0).equals(DNS_NAME) || name.get(0).equals(IP_ADDRESS))
            .map(name -> name.get(1).toString())
            .toList();
    return (names.isEmpty() ? commonName(certificate) : names)
        .stream().anyMatch(name -> covers(name, host));
  }

  private static List<String> commonName(X509Certificate certificate) throws CertificateException {
    try {
      return new LdapName(certificate.getSubjectX500Principal().getName())
          .getRdns().stream()
              .filter(part -> part.getType().equalsIgnoreCase("CN"))
              .map(part -> part.getValue().toString())
              .limit(1)
              .toList();
    } catch (InvalidNameException e) {
      throw new CertificateException(e);
    }
  }

  /** A star in the first of several labels stands for any part of that label. */
  static boolean covers(String name, String host) {
    int star = name.indexOf('*');
    if (star < 0 || star > name.indexOf('.')) {
      return name.equalsIgnoreCase(host);
    }
    String pattern =
        Pattern.quote(name.substring(0, star)) + "[^.]*" + Pattern.quote(name.substring(star + 1));
    return Pattern.compile(pattern, Pattern.CASE_INSENSITIVE).matcher(host).matches();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String keyExchange)
      throws CertificateException {
    throw new CertificateException("Only servers are trusted");
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return authorities == null ? new X509Certificate[0] : authorities.getAcceptedIssuers();
  }
}

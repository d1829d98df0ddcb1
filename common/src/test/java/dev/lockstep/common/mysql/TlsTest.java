package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing here connects, or looks a name up. */
class TlsTest {
  @ParameterizedTest
  @CsvSource({
    "db.example,,REQUIRED",
    "192.0.2.1,,REQUIRED",
    "2001:db8::1,,REQUIRED",
    "127.0.0.1.example,,REQUIRED",
    "localhost.example,,REQUIRED",
    "LocalHost,,PREFERRED",
    "127.0.0.1,,PREFERRED",
    "127.8.9.10,,PREFERRED",
    "[::1],,PREFERRED",
    "0:0:0:0:0:0:0:1,,PREFERRED",
    "db.example,preferred,PREFERRED",
    "127.0.0.1,REQUIRED,REQUIRED"
  })
  void isRequiredBeyondLoopbackUnlessTheModeIsSet(
      String host, @Nullable String mode, String expected) {
    Map<String, String> settings =
        new HashMap<>(Map.of(Endpoint.HOSTNAME, host, Endpoint.USER, "lockstep"));
    if (mode != null) {
      settings.put(Tls.MODE, mode);
    }
    Endpoint endpoint =
        Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), settings, false));
    assertThat(endpoint.driverProperties()).containsEntry("sslMode", expected);
  }
}

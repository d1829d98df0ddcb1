package dev.lockstep.source.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class ZonesTest {
  @Test
  void turnsAZoneIntoItsOffsetAtTheTime() {
    Zones zones = new Zones(new TreeMap<>(Map.of(0L, -12_600, 100L, -9_000)));
    assertThat(zones.offset("SYSTEM", 99)).isEqualTo(new Zones.Offset("-03:30", false));
    assertThat(zones.offset("SYSTEM", 100)).isEqualTo(new Zones.Offset("-02:30", false));
    assertThat(zones.offset("asia/tokyo", 100)).isEqualTo(new Zones.Offset("+09:00", true));
    assertThat(zones.offset("Europe/Oslo", 1_593_561_600))
        .isEqualTo(new Zones.Offset("+02:00", false));
    assertThat(zones.offset("Home/Made", 100)).isEqualTo(new Zones.Offset(null, false));
  }
}

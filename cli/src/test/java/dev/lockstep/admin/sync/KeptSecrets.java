package dev.lockstep.admin.sync;

import java.util.HashMap;
import java.util.Map;

/** The placeholders of one process, without the built-in worker's static map. */
final class KeptSecrets implements Secrets {
  final Map<String, String> values = new HashMap<>();

  @Override
  public String store(String name, String value) {
    values.put("${kept:" + name + "}", value);
    return "${kept:" + name + "}";
  }

  @Override
  public boolean keep(String stored, String value) {
    return values.computeIfAbsent(stored, free -> value).equals(value);
  }
}

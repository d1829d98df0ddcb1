package dev.lockstep.admin.sync;

import dev.lockstep.sync.embedded.Placeholders;
import org.apache.kafka.common.config.ConfigTransformer;

/** Says what a connector's config stores in place of a secret. */
public interface Secrets {
  /** A cluster's configs hold the secret itself, or a placeholder that its workers fill in. */
  Secrets ON_CLUSTER =
      new Secrets() {
        @Override
        public String store(String name, String value) {
          return value;
        }

        @Override
        public boolean keep(String stored, String value) {
          return ConfigTransformer.DEFAULT_PATTERN.matcher(stored).matches();
        }
      };

  /** The built-in worker's configs hold placeholders, whose values are only in its memory. */
  Secrets BUILT_IN =
      new Secrets() {
        @Override
        public String store(String name, String value) {
          return Placeholders.define(name, value);
        }

        @Override
        public boolean keep(String stored, String value) {
          return Placeholders.defineIfFree(stored, value);
        }
      };

  String store(String name, String value);

  /** Has a placeholder that is stored already stand for this value. Returns false if it cannot. */
  boolean keep(String stored, String value);
}

package dev.lockstep.common.config;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The keys of Debezium's MySQL source and JDBC sink, and of Confluent's JDBC connectors, that
 * decide which data goes where, or how safely. Keys that only tune those products are not here. A
 * key that a Lockstep connector defines is never looked up, so defining one takes it off this list.
 */
final class OtherProducts {
  private static final String NONE = "Lockstep has no such setting: ";

  /**
   * @param keys matched against a key in lower case, with dots between its words
   * @param harmless the values that ask for what Lockstep does anyway
   */
  record Key(Pattern keys, Pattern harmless, String advice) {
    boolean isHarmless(String value) {
      return value.isBlank() || harmless.matcher(value.strip()).matches();
    }
  }

  private static final List<Key> KEYS =
      List.of(
          // Where to connect
          key(
              "connection\\.(url|host|port)|database\\.(url|host|server)",
              "",
              "Use database.hostname and database.port."),
          key("connection\\.user(name)?|database\\.username", "", "Use database.user."),
          key("connection\\.password", "", "Use database.password."),
          key(
              "(database\\.)?(use\\.?ssl|require\\.?ssl|ssl\\.?mode)",
              "",
              "Use database.ssl.mode."),
          key("database\\.ssl\\.truststore", "", "Use database.ssl.truststore.location."),
          key("database\\.ssl\\.keystore", "", "Use database.ssl.keystore.location."),
          key(
              "driver\\..*|database\\.initial\\.statements",
              "",
              NONE + "it sets up its own sessions. For TLS, use database.ssl.mode."),
          key(
              "topic\\.(prefix|naming\\.strategy|delimiter)|database\\.server\\.name",
              "",
              "All tables share one topic, which the source's `topic` names. A publisher writes a"
                  + " topic for each under its topic.prefix, and Connect's RegexRouter can rename"
                  + " those."),
          // Which tables, columns and rows
          key("tables?\\.whitelist", "", "Use table.include.list."),
          key("tables?\\.blacklist", "", "Use table.exclude.list."),
          key(
              "(database|schema)\\.whitelist|schema\\.(include\\.list|pattern)|catalog\\.pattern|database\\.(dbname|names?)",
              "",
              "Use the source's database.include.list, or the sink's database.rename."),
          key(
              "(database|schema)\\.(exclude\\.list|blacklist)",
              "",
              "Leave them out of the source's database.include.list, or use table.exclude.list."),
          key("column\\.propagate\\.source\\.type", ".*", ""),
          key(
              "columns?\\..*|fields?\\.((in|ex)clude\\.list|whitelist|blacklist)",
              "",
              NONE
                  + "it changes no value. column.exclude.list and column.include.list choose"
                  + " columns."),
          key(
              "query|snapshot\\.select\\.statement\\.overrides.*|gtid\\.source\\.(in|ex)cludes",
              "",
              NONE + "a source reads every row of a table. A sink's row.filter keeps some."),
          key("skipped\\.operations", "none", NONE + "it replicates every change."),
          key("delete\\.enabled|truncate\\.enabled", "true", NONE + "it replicates every change."),
          // The first copy
          key(
              "snapshot\\.mode",
              "initial",
              "A new stream copies every table, then follows the binlog. Set first.copy=on_request"
                  + " to leave the copy out."),
          key(
              "snapshot\\.include\\.collection\\.list",
              "",
              NONE + "it copies every table of table.include.list."),
          key("snapshot\\.locking\\.mode", "none|minimal.*", NONE + "a copy blocks no writer."),
          key(
              "signal\\.(data\\.collection|kafka\\.topic|enabled\\.channels)",
              "",
              NONE + "`lockstep recopy` copies a table again."),
          key(
              "mode|(incrementing|timestamp)\\.column\\.name",
              "",
              NONE + "it reads changes from the binlog."),
          // Values
          key("decimal\\.handling\\.mode", "precise", NONE + "it carries each value exactly."),
          key(
              "bigint\\.unsigned\\.handling\\.mode",
              "precise",
              NONE + "it carries each value exactly."),
          key("binary\\.handling\\.mode", "bytes", NONE + "it carries each value exactly."),
          key("time\\.precision\\.mode", "adaptive.*", NONE + "it carries each value exactly."),
          key(
              "converters|post\\.processors|(db|database)\\.time\\.?zone|use\\.time\\.zone|database\\.(connection|server)\\.?time\\.?zone",
              "utc|\\+00:00",
              NONE + "it carries each value exactly."),
          key(
              "(event\\.(processing|deserialization)\\.failure|inconsistent\\.schema)\\.handling\\.mode",
              "fail",
              NONE + "it stops at an event that it cannot replicate."),
          // The target's tables
          key(
              "(table|collection)\\.(name\\.format|naming\\.strategy)",
              "",
              "Use the sink's database.rename or table.rename."),
          key("insert\\.mode", "upsert", NONE + "it applies each change as the source made it."),
          key("pk\\.mode|primary\\.key\\.mode", "record_key", NONE + "a table keeps its key."),
          key(
              "pk\\.fields|primary\\.key\\.fields|message\\.key\\.columns",
              "",
              NONE + "a table keeps its key."),
          key("auto\\.create", "true", NONE + "the sink creates the tables that are missing."),
          key(
              "auto\\.evolve|schema\\.evolution",
              "true|basic",
              "The sink follows the source's DDL. Its ddl.approval makes it ask first."));

  private OtherProducts() {}

  private static Key key(String keys, String harmless, String advice) {
    return new Key(
        Pattern.compile(keys), Pattern.compile(harmless, Pattern.CASE_INSENSITIVE), advice);
  }

  static @Nullable Key find(String dotted) {
    return KEYS.stream().filter(key -> key.keys.matcher(dotted).matches()).findFirst().orElse(null);
  }
}

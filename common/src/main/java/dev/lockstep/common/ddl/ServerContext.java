package dev.lockstep.common.ddl;

import org.jspecify.annotations.Nullable;

/**
 * The source's settings that are needed to read a statement, and that its binlog event lacks or
 * gives only as ids.
 *
 * @param serverVersion as versioned comments spell it: 80402 for 8.4.2
 * @param zoneOffset the offset from UTC that the session's zone had when the statement ran, such as
 *     {@code +01:00}; null if the zone is unknown
 * @param zoneFixed whether that offset holds for every TIMESTAMP value
 */
public record ServerContext(
    int serverVersion,
    int lowerCaseTableNames,
    String defaultEngine,
    String clientCharset,
    String connectionCollation,
    String serverCollation,
    String defaultCollationForUtf8mb4,
    @Nullable String zoneOffset,
    boolean zoneFixed) {}

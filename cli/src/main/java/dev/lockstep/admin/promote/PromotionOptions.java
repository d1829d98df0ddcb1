package dev.lockstep.admin.promote;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the operator has asked of a promotion.
 *
 * @param abandonBacklog whether to take the target as it is, without what its sinks have yet to
 *     apply
 * @param incomplete the tables that may lack rows, as {@code db.table} on the target
 * @param excluded the triggers and events to leave out
 */
public record PromotionOptions(
    boolean dryRun,
    @Nullable String switchCommand,
    boolean abandonBacklog,
    List<String> incomplete,
    List<String> excluded) {}

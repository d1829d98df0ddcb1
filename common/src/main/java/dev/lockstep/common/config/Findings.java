package dev.lockstep.common.config;

import dev.lockstep.common.mysql.Problem;
import java.util.List;

/**
 * All that the checks of one connector have found.
 *
 * @param problems what keeps the connector from starting
 * @param warnings what it would start with, such as a table that it would set aside
 */
public record Findings(List<Problem> problems, List<Problem> warnings) {}

package dev.lockstep.common.mysql;

/** What a preflight check found: the config key it belongs to, and a message with the fix. */
public record Problem(String key, String message) {}

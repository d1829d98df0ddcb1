package dev.lockstep.sink.config;

/** What the sink does about a range that differs from the source. */
public enum OnMismatch {
  REPAIR,
  FAIL,
  REPORT
}

package dev.lockstep.admin.cutover;

import java.util.List;

/**
 * The names for the way back. The component names are part of the journal's format.
 *
 * @param leftOut patterns of the tables that the forward sink did not replicate, by the new side's
 *     names
 */
public record ReverseNames(String sink, String topic, List<String> leftOut) {
  public String source() {
    return sink + "-source";
  }
}

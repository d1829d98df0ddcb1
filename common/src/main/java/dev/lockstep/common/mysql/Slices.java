package dev.lockstep.common.mysql;

import java.util.ArrayList;
import java.util.List;

/** Cuts a list into pieces that each fit one statement or request. */
public final class Slices {
  private Slices() {}

  /** Returns views of at most {@code size} items each, in order. An empty list has no views. */
  public static <T> List<List<T>> of(List<T> items, int size) {
    if (size < 1) {
      throw new IllegalArgumentException("A slice needs room for an item, not " + size);
    }
    List<List<T>> slices = new ArrayList<>();
    for (int from = 0; from < items.size(); from += size) {
      slices.add(items.subList(from, Math.min(items.size(), from + size)));
    }
    return slices;
  }
}

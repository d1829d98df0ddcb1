package dev.lockstep.common.wire;

import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a Java record read from JSON has a null only in components marked {@link Nullable}.
 */
final class Nulls {
  private static final ClassValue<RecordComponent[]> COMPONENTS =
      new ClassValue<>() {
        @Override
        protected RecordComponent[] computeValue(Class<?> type) {
          RecordComponent[] components = type.getRecordComponents();
          Stream.of(components).forEach(component -> component.getAccessor().setAccessible(true));
          return components;
        }
      };

  private Nulls() {}

  /** Throws {@link IllegalArgumentException} for a null, at any depth, that is not declared. */
  static void requireNone(String name, @Nullable Object value) {
    if (value == null) {
      throw new IllegalArgumentException("its '" + name + "' is null");
    } else if (value instanceof List<?> list) {
      list.forEach(element -> requireNone(name, element));
    } else if (value instanceof Record) {
      for (RecordComponent component : COMPONENTS.get(value.getClass())) {
        Object part = read(component, value);
        if (part != null || !component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
          requireNone(component.getName(), part);
        }
      }
    }
  }

  private static @Nullable Object read(RecordComponent component, Object record) {
    try {
      return component.getAccessor().invoke(record);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}

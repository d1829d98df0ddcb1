package dev.lockstep.common.wire;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.lockstep.common.value.Row;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of control messages, requests and stored state. Reading is strict: every record
 * component must be present, except one annotated to be left out when null or false, and an unknown
 * field fails unless it is {@linkplain NewerFormat#IGNORABLE_PREFIX ignorable}. A row is an array
 * of null, numbers, strings and {@code {"base64": ...}}, and an instant is milliseconds since the
 * epoch.
 */
public final class Json {
  private static final ObjectMapper MAPPER =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
                  .build())
          .setAnnotationIntrospector(new RequiredUnlessOmitted())
          .addHandler(new SkipIgnorableFields())
          .enable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .registerModule(
              new SimpleModule()
                  .setMixInAnnotation(Instant.class, EpochMillis.class)
                  .addSerializer(Row.class, new RowWriter())
                  .addDeserializer(Row.class, new RowReader()));

  private Json() {}

  public static String write(Object value) {
    try {
      return MAPPER.writeValueAsString(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void write(Object value, OutputStream out) throws IOException {
    MAPPER.writeValue(out, value);
  }

  /** Throws {@link IllegalArgumentException}, which quotes no value, unless the text is a T. */
  public static <T> T read(String text, Class<T> type) {
    return read(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)), type);
  }

  static <T> T read(InputStream in, Class<T> type) {
    T value;
    try {
      value = MAPPER.readValue(in, type);
    } catch (UnrecognizedPropertyException e) {
      throw new NewerFormat(
          "its %s has a field that this release does not know"
              .formatted(e.getReferringClass().getSimpleName()));
    } catch (IOException e) {
      // Jackson's own message quotes the input.
      throw new IllegalArgumentException(
          "it is not a well-formed %s (%s)"
              .formatted(type.getSimpleName(), e.getClass().getSimpleName()));
    }
    Nulls.requireNone(type.getSimpleName(), value);
    return value;
  }

  /**
   * A field that a later format added has {@link JsonInclude}. It is optional, since earlier
   * formats lack it.
   */
  private static final class RequiredUnlessOmitted extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public Boolean hasRequiredMarker(AnnotatedMember member) {
      return !member.hasAnnotation(JsonInclude.class);
    }

    /** A flag that is left out is false. */
    @Override
    public JsonSetter.Value findSetterInfo(Annotated member) {
      return member.hasAnnotation(JsonInclude.class) && member.getRawType() == boolean.class
          ? JsonSetter.Value.forValueNulls(com.fasterxml.jackson.annotation.Nulls.AS_EMPTY)
          : super.findSetterInfo(member);
    }
  }

  private static final class SkipIgnorableFields extends DeserializationProblemHandler {
    @Override
    public boolean handleUnknownProperty(
        DeserializationContext context,
        JsonParser in,
        JsonDeserializer<?> deserializer,
        Object bean,
        String name)
        throws IOException {
      boolean ignorable = name.startsWith(NewerFormat.IGNORABLE_PREFIX);
      if (ignorable) {
        in.skipChildren();
      }
      return ignorable;
    }
  }

  /** Tells Jackson which of {@link Instant}'s own methods to use. */
  private abstract static class EpochMillis {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Instant ofEpochMilli(long millis) {
      return Instant.ofEpochMilli(millis);
    }

    @JsonValue
    abstract long toEpochMilli();
  }

  private static final class RowWriter extends JsonSerializer<Row> {
    @Override
    public void serialize(Row row, JsonGenerator out, SerializerProvider unused)
        throws IOException {
      out.writeStartArray();
      for (int i = 0; i < row.size(); i++) {
        Object value = row.get(i);
        if (value instanceof Long number) {
          out.writeNumber(number);
        } else if (value instanceof byte[] bytes) {
          out.writeStartObject();
          out.writeBinaryField("base64", bytes);
          out.writeEndObject();
        } else {
          out.writeString((String) value);
        }
      }
      out.writeEndArray();
    }
  }

  private static final class RowReader extends JsonDeserializer<Row> {
    @Override
    public Row deserialize(JsonParser in, DeserializationContext unused) throws IOException {
      expect(in.isExpectedStartArrayToken());
      List<@Nullable Object> values = new ArrayList<>();
      for (JsonToken token = in.nextToken(); token != JsonToken.END_ARRAY; token = in.nextToken()) {
        if (token == JsonToken.VALUE_NUMBER_INT) {
          values.add(in.getLongValue());
        } else if (token == JsonToken.VALUE_STRING) {
          values.add(in.getText());
        } else if (token == JsonToken.START_OBJECT) {
          expect("base64".equals(in.nextFieldName()) && in.nextToken() == JsonToken.VALUE_STRING);
          values.add(in.getBinaryValue());
          expect(in.nextToken() == JsonToken.END_OBJECT);
        } else {
          expect(token == JsonToken.VALUE_NULL);
          values.add(null);
        }
      }
      return new Row(values.toArray());
    }

    private static void expect(boolean wellFormed) throws IOException {
      if (!wellFormed) {
        throw new IOException("not a row");
      }
    }
  }
}

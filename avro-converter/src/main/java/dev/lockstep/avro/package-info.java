/** A Connect converter for Avro in Confluent's wire format, and its Schema Registry client. */
@NullMarked
package dev.lockstep.avro;

import org.jspecify.annotations.NullMarked;

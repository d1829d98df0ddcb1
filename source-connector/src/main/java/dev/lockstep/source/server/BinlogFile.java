package dev.lockstep.source.server;

/** A binlog file that the server still has, with its size in bytes. */
public record BinlogFile(String name, long size) {}

package dev.shardkit.spi;

import java.util.List;

/** A plugin that has a section in the schedule's file. */
public interface Configurable<T> {
    /** The section's key. */
    String section();

    /** The keys that the section may hold. For a secret, list {@code KEY-file} and {@code KEY-env}. */
    List<String> keys();

    /** Must neither connect nor listen, since {@code --check} calls it, and prints the result's {@code toString}. */
    T configure(Settings settings);
}

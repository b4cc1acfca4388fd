package dev.shardkit.spi;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Hands the scheduler's figures to a monitoring system. */
public interface Metrics {
    /** What {@link java.util.ServiceLoader} finds. */
    interface Provider extends Configurable<Metrics> {}

    /**
     * @param name in lower case with underscores, ending in the unit
     * @param counter whether its values only grow
     */
    record Family(String name, String help, boolean counter, List<Sample> samples) {}

    record Sample(Map<String, String> labels, double value) {}

    /**
     * Starts to publish, until the result is closed. It may block, and its failure stops the scheduler from starting.
     *
     * @param figures answers at once, on any thread, with the values of that moment
     */
    AutoCloseable publish(Supplier<List<Family>> figures);
}

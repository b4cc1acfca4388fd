package dev.shardkit.spi;

import dev.shardkit.support.ShardkitException;
import java.util.Optional;
import java.util.function.Function;

/** A plugin's section of the schedule's file. Every value is text, exactly as it was written. */
public interface Settings {
    /** @param parse refuses a value with an {@link IllegalArgumentException}, whose message is shown with the line */
    <T> Optional<T> value(String key, Function<String, T> parse);

    /**
     * A secret from the file that {@code KEY-file} names, else from the variable that {@code KEY-env} names, else from
     * {@code variable}. It is blanked out of all that the scheduler says.
     *
     * @param parse as for {@link #value}; it must not repeat the secret
     */
    <T> Optional<T> secret(String key, String variable, Function<String, T> parse);

    /** An error at the start of this section. */
    ShardkitException mistake(String message);
}

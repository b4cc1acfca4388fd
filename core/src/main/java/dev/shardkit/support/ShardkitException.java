package dev.shardkit.support;

import org.jspecify.annotations.Nullable;

/** A failure whose message is written for the operator: it names the cause and the next step, and holds no secret. */
public class ShardkitException extends RuntimeException {
    public ShardkitException(String message) {
        super(message);
    }

    public ShardkitException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

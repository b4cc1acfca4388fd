package dev.shardkit.team;

import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Tells how long another process has been silent, by this machine's clock alone. */
final class Pulse {
    private @Nullable BsonValue last;
    private long heardAt = System.nanoTime();
    private boolean beating;

    /** A value for a sign of life, which differs from the one before. */
    static String beat() {
        return Words.randomHex(16);
    }

    synchronized void hear(BsonDocument sign) {
        BsonValue beat = sign.get("beat");
        if (!Objects.equals(beat, last)) {
            beating = last != null;
            last = beat;
            heardAt = System.nanoTime();
        }
    }

    /** Whether it has been seen to change. A single sign may be what a dead process left. */
    synchronized boolean beating() {
        return beating;
    }

    synchronized boolean silentFor(Duration time) {
        return System.nanoTime() - heardAt > time.toNanos();
    }
}

package dev.shardkit.changes;

import dev.shardkit.bson.Value;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;

/**
 * The {@code _id}s whose documents have to be read again. A key waits, is taken with others, and is then either done or
 * set aside for another try. Whatever the state of each, {@link #doneUpTo} is a time from which a new feed would mark
 * all that is not done.
 */
public final class ChangedKeys {
    private static final int BYTES_PER_ENTRY = 140;
    private static final int KEYS_PER_TAKE = 5000;
    private static final int BYTES_PER_TAKE = 2 << 20;

    private final long capacity;

    /** With the time of each key's first event, oldest first. */
    private final Map<Value, BsonTimestamp> waiting = new LinkedHashMap<>();

    private final Map<Value, BsonTimestamp> taken = new LinkedHashMap<>();
    private final Map<Value, Aside> aside = new HashMap<>();
    private final Set<Window> windows = new HashSet<>();
    private BsonTimestamp position;
    private long waitingBytes;

    /**
     * @param retryAfter the key is taken again once all others are done up to this time
     * @param strikes how many tries have failed since its last event
     */
    private record Aside(BsonTimestamp since, BsonTimestamp retryAfter, int strikes) {}

    /** Remembers keys that are marked while it is open, even once that key is done. */
    public final class Window implements AutoCloseable {
        private final Set<Value> keys = new HashSet<>();
        private final boolean movesOnly;
        private long bytes;

        private Window(boolean movesOnly) {
            this.movesOnly = movesOnly;
        }

        /** None if there were too many to remember. */
        public Optional<Set<Value>> keys() {
            synchronized (ChangedKeys.this) {
                return overflowed() ? Optional.empty() : Optional.of(new HashSet<>(keys));
            }
        }

        private boolean overflowed() {
            return bytes > 2 * capacity;
        }

        private void add(Value key) {
            if (overflowed()) {
                keys.clear();
            } else if (keys.add(key)) {
                bytes += weight(key);
            }
        }

        @Override
        public void close() {
            synchronized (ChangedKeys.this) {
                windows.remove(this);
            }
        }
    }

    /** @param capacity about how many bytes of heap the waiting keys may take */
    public ChangedKeys(BsonTimestamp start, long capacity) {
        this.position = start;
        this.capacity = capacity;
    }

    /**
     * An event at this time wrote the key. Events come in order.
     *
     * @param moves whether the document may have left the place that it had
     */
    public synchronized void mark(Value key, BsonTimestamp time, boolean moves) {
        if (waiting.putIfAbsent(key, time) == null) {
            waitingBytes += weight(key);
        }
        aside.computeIfPresent(key, (same, was) -> new Aside(was.since(), was.retryAfter(), 0));
        windows.stream().filter(window -> moves || !window.movesOnly).forEach(window -> window.add(key));
        advance(time);
    }

    /** Has keys read again although no new event has written them. */
    public synchronized void markAgain(Collection<Value> keys) {
        keys.forEach(key -> mark(key, position, true));
    }

    /** Every event before this time has been marked. */
    public synchronized void advance(BsonTimestamp time) {
        position = time.compareTo(position) > 0 ? time : position;
    }

    /** Opens a window on every key that is not done, and every one that is marked from now on. */
    public Window watch() {
        return open(new Window(false));
    }

    /** The same, but from now on only for documents that may have left their place. */
    public Window watchMoves() {
        return open(new Window(true));
    }

    private synchronized Window open(Window window) {
        Stream.of(waiting, taken, aside).forEach(keys -> keys.keySet().forEach(window::add));
        windows.add(window);
        return window;
    }

    /** The oldest keys; the same ones again if the last were never reported {@link #done}. For one consumer only. */
    public synchronized List<Value> take() {
        if (taken.isEmpty()) {
            BsonTimestamp others = flowingUpTo();
            long bytes = 0;
            for (Map.Entry<Value, Aside> entry : aside.entrySet()) {
                if (entry.getValue().retryAfter().compareTo(others) < 0 && hasRoom(bytes)) {
                    taken.put(entry.getKey(), others);
                    bytes += entry.getKey().size();
                }
            }
            for (var oldest = waiting.entrySet().iterator(); oldest.hasNext() && hasRoom(bytes); ) {
                Map.Entry<Value, BsonTimestamp> entry = oldest.next();
                taken.putIfAbsent(entry.getKey(), entry.getValue());
                bytes += entry.getKey().size();
                waitingBytes -= weight(entry.getKey());
                oldest.remove();
            }
        }
        return List.copyOf(taken.keySet());
    }

    /** The keys that were taken are done. */
    public synchronized void done() {
        aside.keySet().removeAll(taken.keySet());
        taken.clear();
    }

    /**
     * The keys that were taken are done, except some that may go through once the others have reached a time.
     *
     * @param strike whether this failure counts
     * @return how many failures in a row count against each of those
     */
    public synchronized Map<Value, Integer> doneExcept(Set<Value> failed, BsonTimestamp retryAfter, boolean strike) {
        Map<Value, Aside> again = new HashMap<>();
        for (Value key : failed) {
            Aside was = aside.getOrDefault(key, new Aside(flowingUpTo(), retryAfter, 0));
            again.put(key, new Aside(was.since(), retryAfter, was.strikes() + (strike ? 1 : 0)));
        }
        done();
        aside.putAll(again);
        return again.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().strikes()));
    }

    public synchronized BsonTimestamp position() {
        return position;
    }

    /** Every event before this time is done. */
    public synchronized BsonTimestamp doneUpTo() {
        return aside.values().stream().map(Aside::since).reduce(flowingUpTo(), ChangedKeys::earlier);
    }

    /** The same, but for keys that are set aside. */
    synchronized BsonTimestamp flowingUpTo() {
        return Stream.of(taken, waiting)
                .flatMap(keys -> keys.values().stream().limit(1))
                .reduce(position, ChangedKeys::earlier);
    }

    /** Whether some key has been tried and is not done, so that its copy is neither the old nor the new one. */
    public synchronized boolean halfDone() {
        return !taken.isEmpty() || !aside.isEmpty();
    }

    public synchronized int size() {
        return waiting.size() + taken.size() + aside.size();
    }

    synchronized boolean full() {
        return waitingBytes >= capacity;
    }

    private boolean hasRoom(long bytes) {
        return taken.size() < KEYS_PER_TAKE && bytes < BYTES_PER_TAKE;
    }

    private static long weight(Value key) {
        return BYTES_PER_ENTRY + (long) key.size();
    }

    private static BsonTimestamp earlier(BsonTimestamp a, BsonTimestamp b) {
        return a.compareTo(b) <= 0 ? a : b;
    }
}

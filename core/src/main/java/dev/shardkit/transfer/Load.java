package dev.shardkit.transfer;

import static dev.shardkit.bson.Bytes.int64;
import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Servers;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.KeyReader;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Permits;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Inserts raw batches into a collection whose chunks are in place. Documents are sorted by destination shard here, so
 * that each command goes to one shard and a router has only to pass it on.
 */
public final class Load {
    private static final int COMMAND_BYTES = 4_000_000;
    private static final int ALL_COMMANDS_BYTES = 32 << 20;
    private static final int IN_FLIGHT_BYTES = 32 << 20;
    private static final int PER_SHARD = 2;
    private static final String UNSHARDED = "";

    private final Cluster cluster;
    private final Target target;
    private final Map<String, Servers> direct;
    private final Manner manner;
    private final int commandBytes;
    private final int inFlight;
    private final int perShard;

    /** Each shard has its own limit on commands, so that a run of documents for one does not crowd it. */
    private final Map<String, Permits> lanes = new ConcurrentHashMap<>();

    /**
     * @param shown the name to use in messages
     * @param stored the collection to insert into, which must still have this {@code uuid}
     * @param routing none if it is not sharded
     * @param inOrder whether documents must be stored in the order in which they come
     * @param validated whether it has a validator, which documents older than it may fail
     */
    public record Target(
            Namespace shown,
            Namespace stored,
            BsonBinary uuid,
            @Nullable RoutingTable routing,
            boolean inOrder,
            boolean validated) {}

    /** How much there is to load, by which commands are sized and memory is bounded. */
    public record Volume(long bytes, int largestDocument) {
        /** About the most heap that its load holds at once, reading included. */
        public long heapBytes(int shards) {
            long unit = Math.max(COMMAND_BYTES, largestDocument);
            return Math.min(4 * bytes, unit * (4 + 3L * inFlight(shards)) + (long) shards * commandBytes(shards));
        }

        /** How many sources may be read at once, to keep every shard busy. */
        public int readers(int shards) {
            return largestDocument > COMMAND_BYTES ? 1 : Math.min(8, shards);
        }

        private int commandBytes(int shards) {
            return (int) Math.min(2 * bytes + 1024, Math.min(COMMAND_BYTES, ALL_COMMANDS_BYTES / shards));
        }

        private int inFlight(int shards) {
            return Math.max(
                    2,
                    Math.min(
                            Math.max(4, 2 * shards),
                            IN_FLIGHT_BYTES / Math.max(commandBytes(shards), largestDocument)));
        }
    }

    /** A document met another with its {@code _id}, or with its value of a unique shard key. */
    public static final class Duplicate extends ShardkitException {
        private final RawBsonDocument document;

        Duplicate(RawBsonDocument document, ServerError refusal) {
            super(Words.message(refusal), refusal);
            this.document = document;
        }

        public RawBsonDocument document() {
            return document;
        }
    }

    /**
     * @param durable whether each command waits for a majority
     * @param onDuplicate hears of each document that was refused as a duplicate; none if that fails the load
     */
    public record Manner(boolean durable, @Nullable Consumer<Duplicate> onDuplicate) {
        /** For a collection that nothing else writes to, and that is counted afterwards. */
        public static final Manner ALONE = new Manner(false, null);
    }

    /** @param direct the shards to write to themselves, by name; all else goes to the servers that the URI names */
    public Load(Cluster cluster, Target target, Volume volume, Map<String, Servers> direct, Manner manner) {
        RoutingTable routing = target.routing();
        int shards = routing == null ? 1 : routing.shards().size();
        this.cluster = cluster;
        this.target = target;
        this.direct = direct;
        this.manner = manner;
        this.commandBytes = volume.commandBytes(shards);
        this.inFlight = target.inOrder() ? 1 : volume.inFlight(shards);
        this.perShard = shards == 1 ? inFlight : PER_SHARD;
    }

    /**
     * Completes once the primaries have every document. Only a durable load waits for their secondaries.
     *
     * @return whether each command went through at its first try, so that each document was acknowledged
     */
    public Mono<Boolean> run(Flux<Batch> batches, JobListener listener) {
        return Flux.defer(() -> {
                    Sorter sorter = new Sorter();
                    return batches.concatMap(batch -> Flux.fromIterable(sorter.add(batch)), 0)
                            .concatWith(Flux.defer(() -> Flux.fromIterable(sorter.open.values())));
                })
                .flatMap(
                        insert -> lanes.computeIfAbsent(insert.shard(), shard -> new Permits(perShard))
                                .with(insert.send(manner.onDuplicate())),
                        inFlight,
                        1)
                .doOnNext(sent -> listener.advance(sent.bytes()))
                .reduce(true, (smooth, sent) -> smooth && sent.tries() == 1);
    }

    /** Keeps one open command for each shard. */
    private final class Sorter {
        private final Map<String, Insert> open = new HashMap<>();
        private final @Nullable RoutingTable routing = target.routing();
        private final @Nullable KeyReader keys = routing == null ? null : new KeyReader(routing.key());
        private final boolean keepsEmptyTimestamps = cluster.keepsEmptyTimestamps();

        /** The commands that this batch fills. */
        List<Insert> add(Batch batch) {
            List<Insert> ready = new ArrayList<>();
            batch.forEach(document -> {
                if (!keepsEmptyTimestamps) {
                    refuseEmptyTimestamp(document);
                }
                String shard = shardOf(document);
                Insert insert = open.get(shard);
                if (insert == null || !insert.hasRoomFor(document)) {
                    if (insert != null) {
                        ready.add(insert);
                    }
                    insert = new Insert(
                            target, shard, direct.getOrDefault(shard, cluster.servers()), head(), commandBytes);
                    open.put(shard, insert);
                }
                insert.add(document);
                if (insert.full()) {
                    ready.add(open.remove(shard));
                }
            });
            return ready;
        }

        private String shardOf(Value document) {
            if (routing == null || keys == null) {
                return UNSHARDED;
            }
            Key key = keys.read(document);
            if (key == null) {
                throw new ShardkitException(
                        "The document with _id " + document.id() + " in " + target.shown() + " has an array in "
                                + routing.key()
                                + ", which a shard key cannot hold. Choose another key; or, when resharding, change that document and run the command again.");
            }
            return routing.owner(key);
        }

        private BsonDocument head() {
            return doc(
                    "insert",
                    target.stored().collection(),
                    "collectionUUID",
                    target.uuid(),
                    "ordered",
                    false,
                    "bypassDocumentValidation",
                    target.validated() ? true : null,
                    "bypassEmptyTsReplacement",
                    keepsEmptyTimestamps ? true : null,
                    "writeConcern",
                    manner.durable() ? doc("w", "majority") : doc("w", 1));
        }

        private void refuseEmptyTimestamp(Value document) {
            for (Value.Field field : document.fields()) {
                Value value = field.value();
                if (value.type() == Types.TIMESTAMP
                        && int64(value.bytes(), value.at()) == 0
                        && !field.name().equals("_id")) {
                    throw new ShardkitException("The document with _id " + document.id() + " in " + target.shown()
                            + " holds Timestamp(0, 0), which MongoDB " + cluster.version()
                            + " would replace with the present time. Use 7.0.13 or later, or 8.0.");
                }
            }
        }
    }
}

package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.Owner;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.util.Optional;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** A resharding job as the cluster holds it, at the moment when it was read. */
record Job(RawBsonDocument state) {
    static final int FORMAT = 1;

    static final String SETTINGS = "settings";
    static final String BACKED_UP = "backedUp";
    static final String SOURCE = "source";
    static final String SHADOW = "shadow";
    static final String APPLIED_UP_TO = "appliedUpTo";
    static final String COPIED_UP_TO = "copiedUpTo";
    static final String COPIED = "copied";
    static final String SEEN_DELETES = "seenDeletes";
    static final String SEEN_MULTI = "seenMultiUpdates";
    static final String ATTEMPT = "attempt";
    static final String SWAPPED = "swapped";
    static final String PAUSED = "paused";
    static final String CUTOVER = "cutover";
    static final String ABORTED = "aborted";
    static final String PROGRESS = "progress";
    static final String ERROR = "error";

    private static final Duration LEASE = Duration.ofSeconds(10);

    /** Short enough that writes are back within 10 s of the owner's last sign of life. */
    private static final Duration LEASE_IN_CUTOVER = Duration.ofSeconds(4);

    /** An operator's word to a job that is holding. */
    record Go(FenceChoice fence, boolean recheck) {
        FenceChoice fenceOr(FenceChoice asStarted) {
            return fence == FenceChoice.AUTO ? asStarted : fence;
        }

        BsonDocument toBson() {
            return doc("fence", fence.name(), "recheck", recheck);
        }
    }

    Job {
        if (Documents.number(state, "format") != FORMAT) {
            throw new ShardkitException(
                    "This resharding job was started by a later release of shardkit. Use that release.");
        }
    }

    static BsonDocument initial(ReshardRequest request, BsonBinary source) {
        return doc(
                "format",
                FORMAT,
                "id",
                Reserved.newJobId(),
                "ns",
                request.name().toString(),
                "key",
                request.key().pattern(),
                BACKED_UP,
                request.backupFirst() == null ? null : true,
                SOURCE,
                source,
                SETTINGS,
                request.settings(),
                PROGRESS,
                ReshardStatus.Progress.of(Phase.PREPARING).toBson());
    }

    String id() {
        return Documents.text(state, "id");
    }

    Namespace name() {
        return Namespace.parse(Documents.text(state, "ns"));
    }

    ShardKey key() {
        return ShardKey.of(raw(state.getDocument("key")));
    }

    ReshardRequest request(Connection connection) {
        return ReshardRequest.fromSettings(connection, name(), key(), state.getDocument(SETTINGS));
    }

    Route route() {
        return Route.valueOf(Documents.text(state.getDocument(SETTINGS), "route"));
    }

    BsonBinary source() {
        return state.getBinary(SOURCE);
    }

    /** The copy's UUID, once it is ready to be filled. */
    BsonBinary shadow() {
        return state.getBinary(SHADOW);
    }

    /** Whether the copy holds enough to be worth going on with. */
    boolean hasCopy() {
        return has(COPIED) || has(COPIED_UP_TO);
    }

    /** Every change before this time has reached the copy. */
    BsonTimestamp appliedUpTo() {
        return state.getTimestamp(APPLIED_UP_TO);
    }

    @Nullable
    BsonDocument copiedUpTo() {
        return state.getDocument(COPIED_UP_TO, null);
    }

    boolean has(String field) {
        return state.containsKey(field);
    }

    /** A cut-over that has begun, and has been neither finished nor undone. */
    Optional<Attempt> attempt() {
        return part(ATTEMPT).map(Attempt::new);
    }

    Optional<Go> go() {
        return part(CUTOVER)
                .map(go -> new Go(FenceChoice.valueOf(Documents.text(go, "fence")), Documents.flag(go, "recheck")));
    }

    @Nullable
    String error() {
        return has(ERROR) ? Documents.text(state, ERROR) : null;
    }

    /** Names the present holder of the lease; empty if there is none. */
    String token() {
        return part("owner").map(owner -> Documents.text(owner, "token")).orElse("");
    }

    /** When the lease was last renewed, by the servers' clock. */
    long beat() {
        return state.getDateTime("beat").getValue();
    }

    /** Whether its owner may be alive. Only for a job that {@link JobStore#read} gave. */
    boolean owned() {
        Duration silent = Duration.ofMillis(state.getDateTime("now").getValue() - beat());
        return silent.compareTo(has(ATTEMPT) ? LEASE_IN_CUTOVER : LEASE) < 0
                && part("owner")
                        .filter(owner -> !new Owner(Documents.text(owner, "machine"), Documents.number(owner, "pid"))
                                .knownDead())
                        .isPresent();
    }

    ReshardStatus status() {
        ReshardStatus.Progress reported = has(SWAPPED)
                ? ReshardStatus.Progress.of(Phase.SWAPPED)
                : ReshardStatus.Progress.fromBson(state.getDocument(PROGRESS));
        return new ReshardStatus(name(), key(), owned(), has(PAUSED), reported, error());
    }

    private Optional<RawBsonDocument> part(String field) {
        return Optional.ofNullable(state.getDocument(field, null)).map(Documents::raw);
    }
}

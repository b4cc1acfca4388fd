package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Definition;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.spi.Fence;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Ddl;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;

/** The journal of one cut-over. It is written before anything changes, and holds all that undoing or finishing needs. */
record Attempt(RawBsonDocument state) {
    /** Written last before the rename: without it, no rename was sent. */
    static final String DRAINED_TO = Job.ATTEMPT + ".drainedTo";

    static final String LATE_DONE = Job.ATTEMPT + ".lateDone";

    static final String LIFTED = Job.ATTEMPT + ".lifted";

    /** @param balancing the source's entry in {@code config.collections} */
    static Attempt of(List<Fence> fences, Definition source, Definition wanted, BsonDocument balancing) {
        return new Attempt(raw(doc(
                "id", Words.randomHex(16),
                "fences", fences.stream().map(Fence::name).toList(),
                "zones", source.zones().stream().map(ZoneRange::toTag).toList(),
                "balancing", balancing,
                "beforeLift", ShadowDefinition.withheld(wanted, Ddl.PREPARE_UNIQUE),
                "afterLift", ShadowDefinition.withheld(wanted, Ddl.TTL))));
    }

    String id() {
        return Documents.text(state, "id");
    }

    /** In the order in which they are raised. */
    List<String> fences() {
        return Documents.strings(state, "fences");
    }

    /** The source's, which have to go before the rename. */
    List<ZoneRange> zones() {
        return Documents.list(state, "zones").stream().map(ZoneRange::ofTag).toList();
    }

    Balancing balancing() {
        return new Balancing(state.getDocument("balancing"));
    }

    /** Changes to make to the copy once it has the name, before writes reach it. */
    List<RawBsonDocument> beforeLift() {
        return Documents.list(state, "beforeLift");
    }

    List<RawBsonDocument> afterLift() {
        return Documents.list(state, "afterLift");
    }

    /** Events from this time on had not reached the copy when it was renamed. */
    BsonTimestamp drainedTo() {
        return state.getTimestamp("drainedTo");
    }

    /** Whether the new collection has been open to writes, so that it is too late for any of those. */
    boolean lifted() {
        return Documents.flag(state, "lifted");
    }

    /** How many groups of those have been applied. */
    long lateDone() {
        return Documents.number(state, "lateDone");
    }
}

package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.changes.ChangedKeys;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Servers;
import dev.shardkit.support.Permits;
import dev.shardkit.transfer.IdRange;
import dev.shardkit.transfer.Load;
import dev.shardkit.transfer.Scan;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Mono;

/**
 * Copies the documents that the source already has, beside the double-writes. A stale document is refused by a newer one with its {@code _id} on that
 * shard. But it can land where a newer write has left none, so every key that is deleted or may change shards while a slice
 * is on its way is written again after it.
 */
final class Backfill {
    private static final int MIB = 1 << 20;

    /** The share of the heap that batches on their way to the copy may take. */
    private static final int IN_FLIGHT_MIB = (int) (Runtime.getRuntime().maxMemory() / 27 / MIB);

    /** A duplicate is a document that the double-writes have reached first, or will reach. The comparison proves it. */
    private static final Load.Manner BESIDE_DOUBLE_WRITES = new Load.Manner(false, duplicate -> {});

    private final Lease lease;
    private final Mirror mirror;
    private final Reader reader;
    private final Route route;
    private final Permits inFlight = new Permits(IN_FLIGHT_MIB);
    private volatile Map<String, Servers> direct = Map.of();

    Backfill(Lease lease, Mirror mirror, Reader reader, Route route) {
        this.lease = lease;
        this.mirror = mirror;
        this.reader = reader;
        this.route = route;
    }

    /** Goes on from where the journal says. */
    Mono<Void> run(Slices slices) {
        return slices.each(
                lease.job().copiedUpTo(),
                (slice, again) -> (again ? clear(new IdRange(slice.min(), null)) : Mono.<Void>empty())
                        .then(copy(slice))
                        .then(lease.record(
                                slice.max() == null ? doc(Job.COPIED, true) : doc(Job.COPIED_UP_TO, slice.max()))));
    }

    /** The shards that were written to themselves, by name. */
    Map<String, Servers> direct() {
        return direct;
    }

    /** Throws away what the copy holds of a slice, and copies it anew. */
    Mono<Void> redo(IdRange slice) {
        return clear(slice).then(copy(slice));
    }

    /** What a broken-off try has landed may be stale, and the keys that changed meanwhile are forgotten. */
    private Mono<Void> clear(IdRange range) {
        return mirror.shadow().delete(range.filter()).retryWhen(Faults.retry());
    }

    private Mono<Void> copy(IdRange slice) {
        ChangedKeys keys = mirror.follower().keys();
        Mono<Void> landed = Mono.using(
                keys::watchMoves,
                window -> reader.scan(() -> Selection.exactly(lease.job().name()), scan -> load(scan, slice))
                        .then(Mono.fromRunnable(
                                () -> keys.markAgain(window.keys().orElseThrow(Slices.TooLong::new)))));
        return mirror.pace()
                .mayWork()
                .then(mirror.writer().beside(landed))
                .then(mirror.pace().caughtUp());
    }

    private Mono<?> load(Scan scan, IdRange slice) {
        SourceCollection source = ShadowDefinition.source(scan.catalog(), lease.job());
        Shadow shadow = mirror.shadow();
        return (scan.route() == Route.DIRECT ? shadow.direct(route) : Mono.just(Map.<String, Servers>of()))
                .doOnNext(shards -> direct = shards)
                .flatMap(shards -> scan.read(
                        List.of(source),
                        slice,
                        (collection, batches) -> reader.paced(batches)
                                .flatMap(
                                        batch -> inFlight.with(
                                                1 + batch.length() / MIB,
                                                Mono.defer(() -> shadow.insert(batch, shards, BESIDE_DOUBLE_WRITES))),
                                        2,
                                        1)
                                .then()));
    }
}

package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.repository.State;
import java.util.Arrays;
import java.util.stream.LongStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Tells a half-loaded copy, which may be dropped and loaded again, from one that somebody has written to. What is loaded
 * under its real name is open to the application, during the load and after a crash.
 */
final class Remnant {
    private static final int HASHES_AT_ONCE = 1 << 20;
    private static final int BATCH_BYTES = 1 << 20;

    private Remnant() {}

    /** Whether every document under the target's name is one of the backup's, so that dropping it loses nothing. */
    static Mono<Boolean> holdsOnlyBackup(Cluster cluster, State state, Mapping.Mapped item) {
        Namespace stored = item.target().stored();
        int passes = (int) (item.source().tally().documents() / HASHES_AT_ONCE) + 1;
        Flux<Batch> present = cluster.servers()
                .pick(ReadPreference.primary())
                .flatMapMany(
                        node -> node.batches(Query.find(stored.database(), stored.collection(), doc()), BATCH_BYTES));
        return Flux.range(0, passes)
                .concatMap(pass -> hashes(state.read(item.source()), pass, passes)
                        .flatMap(known -> Mono.defer(() -> present.all(batch -> hashes(batch, pass, passes)
                                        .allMatch(hash -> Arrays.binarySearch(known, hash) >= 0)))
                                .retryWhen(Faults.retry())))
                .all(Boolean::booleanValue);
    }

    private static Mono<long[]> hashes(Flux<Batch> batches, int pass, int passes) {
        return batches.collect(
                        LongStream::builder,
                        (all, batch) -> hashes(batch, pass, passes).forEach(all))
                .map(all -> all.build().sorted().toArray());
    }

    private static LongStream hashes(Batch batch, int pass, int passes) {
        LongStream.Builder hashes = LongStream.builder();
        batch.forEach(document -> hashes.add(Tally.hash(document)));
        return hashes.build().filter(hash -> Math.floorMod(hash, passes) == pass);
    }
}

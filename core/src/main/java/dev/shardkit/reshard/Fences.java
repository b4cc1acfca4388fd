package dev.shardkit.reshard;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.spi.Fence;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import reactor.core.publisher.Mono;

/** Chooses the fences for a cut-over. */
final class Fences {
    static final Fence VALIDATOR = new ValidatorFence();

    private Fences() {}

    /**
     * In the order in which they are raised.
     *
     * @param seen the job's fields for what it has seen applications do
     */
    static Mono<List<Fence>> choose(Cluster cluster, Namespace name, FenceChoice choice, BsonDocument seen) {
        Mono<List<Fence>> gateway = Mono.justOrEmpty(named("gateway"))
                .filterWhen(fence -> fence.available(cluster))
                .map(fence -> List.of(fence, VALIDATOR));
        return switch (choice) {
            case VALIDATOR -> Mono.just(List.of(VALIDATOR));
            case GATEWAY ->
                gateway.switchIfEmpty(
                        Mono.error(
                                () -> new ShardkitException(
                                        "--fence gateway needs a gateway, and none is running for this cluster. Use --fence validator.")));
            case AUTO ->
                gateway.switchIfEmpty(Mono.fromSupplier(() -> {
                    requireHarmless(name, seen.containsKey(Job.SEEN_DELETES), seen.containsKey(Job.SEEN_MULTI));
                    return List.of(VALIDATOR);
                }));
        };
    }

    /** None for a plugin that this process does not have. */
    static Optional<Fence> named(String name) {
        return Stream.concat(
                        Stream.of(VALIDATOR),
                        ServiceLoader.load(Fence.class).stream().map(ServiceLoader.Provider::get))
                .filter(fence -> fence.name().equals(name))
                .findFirst();
    }

    private static void requireHarmless(Namespace name, boolean deletes, boolean multiUpdates) {
        if (deletes || multiUpdates) {
            throw new ShardkitException("--fence auto does not cut over with the validator fence here."
                    + (deletes
                            ? "\n  It has seen deletes on " + name
                                    + ". They pass that fence: none is lost, but a document deleted in the last instant can be read, or deleted, once more."
                            : "")
                    + (multiUpdates
                            ? "\n  It has seen multi-document updates on " + name
                                    + ". That fence can fail one part-way, with error 121, after it has changed some documents."
                            : "")
                    + "\nThe copy is kept. If the application can bear that, or those writes are stopped, run: shardkit reshard cutover "
                    + Words.forShell(name) + " --fence validator");
        }
    }
}

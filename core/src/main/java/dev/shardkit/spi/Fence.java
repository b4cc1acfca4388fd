package dev.shardkit.spi;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import org.bson.BsonBinary;
import reactor.core.publisher.Mono;

/**
 * Keeps applications' writes off a collection while its resharded copy takes its place. Found by {@link
 * java.util.ServiceLoader}. A fence keeps its state in the cluster: another process may be the one to lift it.
 */
public interface Fence {
    /**
     * @param collection the UUID that has the name now
     * @param attempt tells this cut-over attempt from every other
     */
    record Target(Namespace name, BsonBinary collection, String attempt) {}

    /** What {@code --fence} calls it. */
    String name();

    /** Whether it can be raised on this cluster now. */
    Mono<Boolean> available(Cluster cluster);

    /** Completes once the writes that it stops have all ended, and no more can start. */
    Mono<Void> raise(Cluster cluster, Target target);

    /** Safe to repeat, and to call for a fence that was never raised. */
    Mono<Void> lift(Cluster cluster, Target target);
}

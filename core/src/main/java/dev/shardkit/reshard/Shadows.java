package dev.shardkit.reshard;

import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.reshard.plan.Placement;
import dev.shardkit.support.Waits;
import dev.shardkit.transfer.Ddl;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds a job's copy by its name, which changes whenever a process has to be shut out. */
final class Shadows {
    private static final Duration GLANCE = Duration.ofMillis(200);

    private final Cluster cluster;
    private final Job job;

    Shadows(Cluster cluster, Job job) {
        this.cluster = cluster;
        this.job = job;
    }

    Namespace freshName() {
        return Reserved.freshShadow(job.name().database(), job.id());
    }

    /**
     * Gives the copy a name that nobody knows. From then on every write and rename that anyone has sent under an earlier
     * name fails. Empty if there is no copy: it has been dropped, or has taken the source's name.
     */
    Mono<Namespace> renameAway() {
        return list().filter(found -> job.shadow().equals(found.uuid()))
                .next()
                .flatMap(found -> {
                    Namespace fresh = freshName();
                    return Waits.until(
                                    new Operations(cluster)
                                            .buildingIndex(found.name())
                                            .map(busy -> !busy),
                                    GLANCE)
                            .then(new Ddl(cluster).rename(found.name(), job.shadow(), fresh, null))
                            .thenReturn(fresh);
                })
                .retryWhen(Faults.retry(
                        12,
                        ServerError.is(ServerError.NAMESPACE_NOT_FOUND, ServerError.UUID_MISMATCH)
                                .or(Faults::passing)));
    }

    /** Drops the copy, with anything that a half-made one has left. */
    Mono<Void> dropAll() {
        return list().concatMap(
                        found -> new Ddl(cluster).drop(found.name()).then(Placement.clearZones(cluster, found.name())))
                .then();
    }

    private Flux<Listed> list() {
        return Listed.in(cluster, job.name().database())
                .flatMapIterable(Function.identity())
                .filter(found -> Reserved.shadowJob(found.name()).equals(Optional.of(job.id())));
    }
}

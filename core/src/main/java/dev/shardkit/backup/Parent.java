package dev.shardkit.backup;

import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Kind;
import dev.shardkit.changes.Oplogs;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Topology;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Listing;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Removing;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.List;
import reactor.core.publisher.Mono;

/** Finds the backup that an incremental one builds on. */
final class Parent {
    private Parent() {}

    /** Its message follows "because". */
    static final class None extends ShardkitException {
        None(String why) {
            super(why);
        }
    }

    /** The latest of the same deployment and selection; or {@link None}. */
    static Mono<StoredBackup> find(
            BackupRequest request, Cluster cluster, Origin origin, Repository repository, BackupWriter writer) {
        return repository
                .list()
                .map(listing -> choose(request, origin, listing))
                .delayUntil(manifest -> writer.buildOn(manifest)
                        .onErrorMap(
                                ShardkitException.class,
                                error -> new None(
                                        error instanceof Removing
                                                ? "a prune is removing backup " + manifest.id()
                                                : Words.message(error).replaceFirst("\\.$", ""))))
                .delayUntil(manifest -> requireSameHistory(request, cluster, manifest))
                .flatMap(manifest -> repository
                        .open(manifest.id())
                        .delayUntil(parent -> writer.requirePresent(
                                parent.contents().stream().flatMap(stored -> stored.segments().stream())))
                        .onErrorMap(
                                ShardkitException.class,
                                error -> new None("backup " + manifest.id() + " is not whole: "
                                        + Words.message(error).replaceFirst("\\.$", ""))))
                .doOnNext(parent -> {
                    if (parent.collections().stream()
                            .anyMatch(stored ->
                                    stored.uuid() == null && stored.definition().kind() != Kind.VIEW)) {
                        throw new None("backup " + parent.manifest().id() + " does not record its collections' UUIDs");
                    }
                });
    }

    private static Mono<Boolean> requireSameHistory(BackupRequest request, Cluster cluster, Manifest parent) {
        if (cluster.sharded()
                && (parent.route() == Route.MONGOS || request.reading().route() == Route.MONGOS)) {
            return Mono.empty();
        }
        return Oplogs.skip(
                        cluster,
                        requireNonNull(parent.clusterTime()),
                        parent.origin().shards())
                .filter(Boolean::booleanValue)
                .flatMap(hole -> Mono.error(new None("the oplog has a hole at the time of backup " + parent.id()
                        + ", as after a restore of the servers' disks")));
    }

    private static Manifest choose(BackupRequest request, Origin origin, Listing listing) {
        if (origin.topology() == Topology.STANDALONE) {
            throw new None("a standalone server keeps no record of its changes");
        }
        List<Manifest> ours = listing.backups().stream()
                .filter(backup -> backup.origin().id().equals(origin.id()))
                .toList();
        Manifest latest = ours.stream()
                .filter(backup -> backup.selection().equals(request.selection()))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> new None(whyNone(listing, ours)));
        if (latest.origin().topology() != origin.topology()
                || !origin.shards().containsAll(latest.origin().shards())) {
            throw new None("a shard has been removed since backup " + latest.id()
                    + ", or the deployment is of another kind now");
        }
        if (latest.chain().length() >= request.maxChain()) {
            throw new None("the chain already has " + Words.count(latest.chain().length(), "incremental backup")
                    + ", and --max-chain is " + request.maxChain());
        }
        return latest;
    }

    private static String whyNone(Listing listing, List<Manifest> ofThisCluster) {
        if (!listing.unreadable().isEmpty()) {
            return "no earlier backup that fits can be read (see shardkit list)";
        } else if (listing.backups().isEmpty()) {
            return "the repository holds no backup yet";
        }
        return ofThisCluster.isEmpty()
                ? "the repository's backups are of another cluster"
                : "the earlier backups of this cluster are of another selection";
    }
}

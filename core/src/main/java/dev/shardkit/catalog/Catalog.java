package dev.shardkit.catalog;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.support.ShardkitException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import reactor.core.publisher.Mono;

/**
 * The selected collections and views as of one snapshot, with the users and roles.
 *
 * @param present every collection and view there is, selected or not
 * @param notices what the operator should know about the definitions
 */
public record Catalog(
        Snapshot snapshot, List<SourceCollection> collections, Set<Namespace> present, List<String> notices) {
    /** A collection was caught between the steps of a drop, a rename or a change of key. A later snapshot will do. */
    static final class InFlux extends ShardkitException {
        InFlux(Namespace name, String how) {
            super(
                    "The shards and the config servers disagree about " + name + ": " + how
                            + ". Wait for any drop, rename or resharding to end; if none is running, see checkMetadataConsistency, or --exclude it.");
        }
    }

    /** The selected collection or view of that name. */
    public Optional<SourceCollection> find(Namespace name) {
        return collections.stream().filter(each -> each.name().equals(name)).findFirst();
    }

    /** Takes a snapshot at which no selected collection is half changed, and reads the catalog there. */
    public static Mono<Catalog> read(Cluster cluster, ReadPreference preference, Selection selection) {
        return Mono.defer(() -> Snapshot.now(cluster, preference))
                .flatMap(snapshot -> new CatalogReader(cluster, snapshot, selection).read())
                .retryWhen(Faults.retry(
                        18, ServerError.is(ServerError.SNAPSHOT_TOO_OLD).or(InFlux.class::isInstance)));
    }
}

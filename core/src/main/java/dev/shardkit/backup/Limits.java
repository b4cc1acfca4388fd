package dev.shardkit.backup;

import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.SearchIndexes;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Scan;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import reactor.core.publisher.Mono;

/** Refuses what a backup could not bring back whole, and words what it holds less exactly than the rest. */
final class Limits {
    private Limits() {}

    /** The notices for this backup. */
    static Mono<List<String>> check(Cluster cluster, Scan scan, BackupRequest request) {
        Catalog catalog = scan.catalog();
        refuse(
                catalog,
                Limits::encrypted,
                "use Queryable Encryption, whose documents cannot be inserted again as they are stored");
        refuse(catalog, Limits::unknownToCreate, "are of a kind that this release cannot create again");
        List<String> notices = new ArrayList<>(catalog.notices());

        if (catalog.snapshot().time() == null) {
            notices.add(
                    "A standalone server has no snapshots: writes made during the backup may be in it only in part. Stop them, or make the server a one-member replica set.");
        }
        request.selection().excludes().stream()
                .filter(pattern -> catalog.present().stream().noneMatch(pattern::matches))
                .forEach(pattern -> notices.add("--exclude '" + pattern + "' matches nothing."));
        if (request.skipSearchIndexes()) {
            notices.add("Search indexes are left out, as asked.");
            return Mono.just(notices);
        }
        return withSearchIndexes(cluster, catalog).map(indexed -> {
            if (!indexed.isEmpty()) {
                throw new ShardkitException(
                        "These have search indexes, which live outside the database and cannot be backed up: "
                                + Words.some(indexed)
                                + ". Keep their definitions ($listSearchIndexes) yourself, and add --skip-search-indexes.");
            }
            return notices;
        });
    }

    private static boolean encrypted(SourceCollection collection) {
        return collection.definition().options().containsKey("encryptedFields");
    }

    private static boolean unknownToCreate(SourceCollection collection) {
        Definition definition = collection.definition();
        String name = collection.name().collection();
        return definition.kind() == Kind.COLLECTION
                && (definition.options().containsKey("timeseries")
                        || (name.startsWith("system.") && !name.equals("system.js")));
    }

    private static void refuse(Catalog catalog, Predicate<SourceCollection> test, String why) {
        List<Namespace> refused = names(catalog, test);
        if (!refused.isEmpty()) {
            throw new ShardkitException(
                    "These collections " + why + ": " + Words.some(refused) + ". To back up the rest, --exclude them.");
        }
    }

    private static List<Namespace> names(Catalog catalog, Predicate<SourceCollection> test) {
        return catalog.collections().stream()
                .filter(test)
                .map(SourceCollection::name)
                .toList();
    }

    private static Mono<List<Namespace>> withSearchIndexes(Cluster cluster, Catalog catalog) {
        return SearchIndexes.among(
                cluster,
                names(
                        catalog,
                        collection -> collection.definition().kind() == Kind.COLLECTION
                                && !collection.name().database().equals("admin")));
    }
}

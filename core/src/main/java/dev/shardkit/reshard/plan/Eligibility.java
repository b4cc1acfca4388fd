package dev.shardkit.reshard.plan;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.NamePattern;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.support.ShardkitException;
import java.util.Set;

/** Finds the collection, and refuses the kinds that no key could be given. */
final class Eligibility {
    private static final Set<String> SERVER_DATABASES = Set.of("admin", "config", "local");

    private Eligibility() {}

    /** What can be told without asking the cluster anything. */
    static void check(Cluster cluster, Namespace name) {
        if (!cluster.sharded()) {
            throw new ShardkitException("Resharding needs a sharded cluster, and " + cluster + " is a "
                    + cluster.topology().label() + ". Give the URI of a mongos.");
        }
        if (SERVER_DATABASES.contains(name.database()) || name.collection().startsWith("system.")) {
            throw refusal(name, "it is a system collection. Name one of your own.");
        }
        if (Reserved.contains(name)) {
            throw refusal(name, "it belongs to a shardkit job. Name one of your own.");
        }
    }

    static SourceCollection find(Cluster cluster, Catalog catalog, Namespace name) {
        Selection.requireMatch("The name", NamePattern.exactly(name), catalog.present(), cluster.toString());
        SourceCollection source = catalog.find(name).orElseThrow();
        Definition definition = source.definition();
        if (definition.kind() == Kind.VIEW) {
            throw refusal(
                    name,
                    "it is a view. Reshard what it reads: "
                            + new Namespace(name.database(), Documents.text(definition.options(), "viewOn")) + ".");
        }
        if (definition.kind() == Kind.TIMESERIES || definition.options().containsKey("timeseries")) {
            throw refusal(
                    name,
                    "it is a time series, which cannot be renamed into place. Back it up, and restore it with --shard-key.");
        }
        if (definition.capped()) {
            throw refusal(
                    name, "it is capped, and a capped collection cannot be sharded. Copy it into one that is not.");
        }
        if (definition.options().containsKey("encryptedFields")) {
            throw refusal(
                    name,
                    "it uses Queryable Encryption, whose documents cannot be inserted again as they are stored. Copy it through a client that has the keys.");
        }
        return source;
    }

    private static ShardkitException refusal(Namespace name, String why) {
        return new ShardkitException(name + " cannot be resharded: " + why);
    }
}

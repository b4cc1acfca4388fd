package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Whether the login may do all that resharding does, so that no job finds out half-way. */
final class Privileges {
    /** A name like those of the job's own collections, which a privilege must cover with a wildcard. */
    private static final String ANY = "_shardkit.any";

    /** @param on null for the cluster itself */
    private record Need(@Nullable Namespace on, String where, String actions) {}

    private Privileges() {}

    /** What is missing, as a sentence. */
    static Mono<List<String>> problems(Cluster cluster, Namespace name) {
        return cluster.servers()
                .run("admin", doc("connectionStatus", 1, "showPrivileges", true))
                .retryWhen(Faults.retry())
                .map(reply -> problems(reply.getDocument("authInfo"), name));
    }

    static List<String> problems(BsonDocument login, Namespace name) {
        // Without a login, either there is no access control or the very next command is refused.
        if (login.getArray("authenticatedUsers").isEmpty()) {
            return List.of();
        }
        List<RawBsonDocument> held = Documents.list(login, "authenticatedUserPrivileges");
        List<String> missing = new ArrayList<>();
        for (Need need : needs(name)) {
            Set<String> allowed = held.stream()
                    .filter(privilege -> covers(privilege.getDocument("resource"), need.on()))
                    .flatMap(privilege -> Documents.strings(privilege, "actions").stream())
                    .collect(Collectors.toSet());
            List<String> lacking = Stream.of(need.actions().split(" "))
                    .filter(action -> !allowed.contains(action) && !allowed.contains("anyAction"))
                    .toList();
            if (!lacking.isEmpty()) {
                missing.add(String.join(", ", lacking) + " on " + need.where());
            }
        }
        return missing.isEmpty()
                ? List.of()
                : List.of(
                        "The user lacks privileges: " + String.join("; ", missing)
                                + ". Log in as one with the roles backup, readWriteAnyDatabase, dbAdminAnyDatabase and clusterAdmin.");
    }

    private static List<Need> needs(Namespace name) {
        return List.of(
                new Need(null, "the cluster", "appendOplogNote inprog killAnySession listDatabases"),
                new Need(
                        new Namespace(name.database(), ANY),
                        "the database " + name.database(),
                        "bypassDocumentValidation changeStream collMod collStats createCollection createIndex dropCollection dropIndex enableSharding find insert listCollections listIndexes moveChunk remove renameCollectionSameDB splitChunk update"),
                new Need(
                        new Namespace(Reserved.DATABASE, ANY),
                        "the database " + Reserved.DATABASE,
                        "createCollection dropCollection find insert remove update"),
                new Need(new Namespace("config", "tags"), "config.tags", "find remove update"));
    }

    private static boolean covers(BsonDocument resource, @Nullable Namespace on) {
        if (Documents.flag(resource, "anyResource")) {
            return true;
        }
        if (on == null) {
            return Documents.flag(resource, "cluster");
        }
        if (!resource.containsKey("db") || !resource.containsKey("collection")) {
            return false;
        }
        String database = Documents.text(resource, "db");
        String collection = Documents.text(resource, "collection");
        if (database.isEmpty() && collection.isEmpty()) {
            // The server leaves its own databases out of "any database".
            return !on.database().equals("config");
        }
        return (database.isEmpty() || database.equals(on.database()))
                && (collection.isEmpty() || collection.equals(on.collection()));
    }
}

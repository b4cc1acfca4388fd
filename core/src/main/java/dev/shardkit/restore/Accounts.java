package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The users and roles of a backup, set against those of a deployment. Restoring them adds and replaces, and never
 * removes one.
 *
 * @param missing those that the deployment lacks
 * @param different those that it defines otherwise
 */
public record Accounts(List<Account> missing, List<Account> different, List<String> notices) {
    private static final Accounts NONE = new Accounts(List.of(), List.of(), List.of());

    /** A document of {@code admin.system.users} or {@code admin.system.roles}. */
    public record Account(RawBsonDocument document) {
        boolean isRole() {
            return document.containsKey("role");
        }

        String id() {
            return Documents.text(document, "_id");
        }

        /** The name alone, since the document holds password hashes. */
        @Override
        public String toString() {
            return (isRole() ? "role " : "user ") + id();
        }
    }

    public static Mono<Accounts> compare(Repository repository, StoredBackup backup, Cluster cluster, Mapping mapping) {
        if (!mapping.accounts()) {
            return Mono.just(NONE);
        }
        List<Namespace> both = List.of(Namespace.ROLES, Namespace.USERS);
        Mono<List<Account>> wanted = Flux.fromIterable(both)
                .concatMap(name -> repository.read(backup.accounts(name)))
                .concatMapIterable(batch ->
                        batch.retain(mapping.selection()::coversAccount).documents())
                .map(Account::new)
                .collectList();
        Mono<Map<String, Account>> present = Flux.fromIterable(both)
                .concatMap(name -> cluster.servers().query(Query.find(name.database(), name.collection(), doc())))
                .flatMapIterable(Function.identity())
                .map(Account::new)
                .collectMap(Account::toString);
        return Mono.zip(wanted, present, (inBackup, onCluster) -> sort(inBackup, onCluster, cluster));
    }

    private static Accounts sort(List<Account> wanted, Map<String, Account> present, Cluster cluster) {
        if (wanted.isEmpty()) {
            throw new ShardkitException(
                    "--users finds no user or role in the backup for this selection. They go with the database that defines them, often admin, when it is selected as a whole.");
        }
        Accounts sorted = new Accounts(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (Account account : wanted) {
            Account theirs = present.get(account.toString());
            if (theirs == null) {
                sorted.missing.add(account);
            } else if (!account.isRole() && cluster.login().equals(Optional.of(account.id()))) {
                if (!meaning(account).equals(meaning(theirs))) {
                    sorted.notices.add(
                            "The " + account
                                    + " differs from the backup's, and is left as it is because this job is logged in with it.");
                }
            } else if (!meaning(account).equals(meaning(theirs))) {
                sorted.different.add(account);
            }
        }
        return sorted;
    }

    /** The server writes these lists in no fixed order. */
    private static BsonDocument meaning(Account account) {
        BsonDocument meaning = account.document().decode(new BsonDocumentCodec());
        meaning.remove("userId");
        for (BsonValue privilege : meaning.getArray("privileges", new BsonArray())) {
            sortByText(privilege.asDocument(), "actions");
        }
        sortByText(meaning, "privileges");
        sortByText(meaning, "roles");
        return meaning;
    }

    private static void sortByText(BsonDocument holder, String field) {
        holder.put(
                field,
                new BsonArray(holder.getArray(field, new BsonArray()).stream()
                        .sorted(Comparator.comparing(BsonValue::toString))
                        .toList()));
    }

    int count() {
        return missing.size() + different.size();
    }

    void requireRoom(boolean drop) {
        if (!drop && !different.isEmpty()) {
            throw new ShardkitException("The target defines these differently from the backup: " + Words.some(different)
                    + ". Add --drop to replace them, or leave out --users.");
        }
    }

    /** Roles go first, each after those that it inherits from. Users are written whole, since no command takes a hash. */
    Mono<Void> write(Cluster cluster) {
        if (count() == 0) {
            return Mono.empty();
        }
        Map<String, Account> roles = new LinkedHashMap<>();
        List<Account> all = Stream.concat(missing.stream(), different.stream()).toList();
        all.stream().filter(Account::isRole).forEach(role -> roles.put(role.id(), role));
        List<Account> ordered = new ArrayList<>();
        List.copyOf(roles.keySet()).forEach(id -> addAfterParents(id, roles, ordered));
        return Flux.fromIterable(ordered)
                .concatMap(role -> writeRole(cluster, role))
                .thenMany(Flux.fromIterable(all)
                        .filter(account -> !account.isRole())
                        .concatMap(user -> writeUser(cluster, user)))
                .then(cluster.servers()
                        .run("admin", doc("invalidateUserCache", 1))
                        .retryWhen(Faults.retry()))
                .then();
    }

    private static void addAfterParents(String id, Map<String, Account> left, List<Account> ordered) {
        Account role = left.remove(id);
        if (role != null) {
            Documents.list(role.document(), "roles")
                    .forEach(parent -> addAfterParents(
                            Documents.text(parent, "db") + "." + Documents.text(parent, "role"), left, ordered));
            ordered.add(role);
        }
    }

    private static Mono<RawBsonDocument> writeRole(Cluster cluster, Account role) {
        RawBsonDocument stored = role.document();
        BiFunction<String, @Nullable BsonValue, Mono<RawBsonDocument>> run = (verb, restrictions) -> cluster.servers()
                .write(
                        Documents.text(stored, "db"),
                        doc(
                                verb,
                                stored.get("role"),
                                "privileges",
                                stored.get("privileges"),
                                "roles",
                                stored.get("roles"),
                                "authenticationRestrictions",
                                restrictions));
        return run.apply("createRole", stored.get("authenticationRestrictions"))
                .onErrorResume(
                        ServerError.is(ServerError.ROLE_EXISTS),
                        e -> run.apply("updateRole", stored.get("authenticationRestrictions", new BsonArray())));
    }

    private static Mono<RawBsonDocument> writeUser(Cluster cluster, Account user) {
        return cluster.servers()
                .write(
                        "admin",
                        doc(
                                "update",
                                Namespace.USERS.collection(),
                                "updates",
                                List.of(doc("q", doc("_id", user.id()), "u", user.document(), "upsert", true))));
    }
}

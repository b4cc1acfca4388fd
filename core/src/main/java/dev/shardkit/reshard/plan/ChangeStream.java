package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * An application's open change stream.
 *
 * @param scope the collection; or, for a wider stream, the database or {@code the cluster}
 * @param ends whether it is on the collection alone, so that the swap invalidates it
 * @param client what the servers know of who holds it, which may be nothing
 */
public record ChangeStream(String scope, boolean ends, String client) {

    /** What the cursors of a stream on a whole database have in place of a collection. */
    private static final String WIDE = ".$cmd.aggregate";

    /** Primaries know the streams that read from them, and this router those that read from secondaries through it. */
    static Mono<List<ChangeStream>> touching(Cluster cluster, Namespace name) {
        return Flux.just(false, true)
                .flatMapSequential(onRouter -> cluster.servers().query(cursors(name, onRouter)))
                .flatMapIterable(Function.identity())
                // A stream has a cursor on each server, and they share its session.
                .collectMultimap(cursor -> List.of(cursor.get("ns"), cursor.get("session", BsonNull.VALUE)))
                .map(streams -> streams.values().stream()
                        .map(cursors -> of(name, cursors))
                        .sorted(Comparator.comparing(ChangeStream::scope).thenComparing(ChangeStream::client))
                        .toList());
    }

    private static Query cursors(Namespace name, boolean onRouter) {
        return Query.aggregate(
                "admin",
                null,
                doc("$currentOp", doc("allUsers", true, "idleCursors", true, "localOps", onRouter)),
                doc(
                        "$match",
                        doc(
                                "cursor.tailable", true,
                                "ns", doc("$in", List.of(name.toString(), name.database() + WIDE, "admin" + WIDE)),
                                "cursor.originatingCommand.comment", doc("$ne", ChangeFeed.COMMENT))),
                doc(
                        "$project",
                        doc(
                                "ns", 1,
                                "session", "$lsid.id",
                                "application", "$appName",
                                "address", onRouter ? "$client" : "$clientMetadata.mongos.client",
                                "comment", "$cursor.originatingCommand.comment")));
    }

    private static ChangeStream of(Namespace name, Collection<RawBsonDocument> cursors) {
        String ns = Documents.text(cursors.iterator().next(), "ns");
        String client = Stream.of("application", "address", "comment")
                .flatMap(field -> cursors.stream()
                        .map(cursor -> cursor.get(field))
                        .filter(BsonString.class::isInstance)
                        .map(value -> field + " " + value.asString().getValue())
                        .limit(1))
                .collect(Collectors.joining(", "));
        if (ns.equals(name.toString())) {
            return new ChangeStream(ns, true, client);
        }
        return new ChangeStream(ns.equals("admin" + WIDE) ? "the cluster" : name.database(), false, client);
    }

    static List<String> warnings(List<ChangeStream> streams) {
        List<ChangeStream> ending = streams.stream().filter(ChangeStream::ends).toList();
        List<ChangeStream> wider =
                streams.stream().filter(stream -> !stream.ends()).toList();
        List<String> warnings = new ArrayList<>();
        if (!ending.isEmpty()) {
            warnings.add("The swap will end " + Words.count(ending.size(), "change stream") + ": " + Words.some(ending)
                    + ". Each gets an invalidate event, and must be opened again with startAfter.");
        }
        if (!wider.isEmpty()) {
            warnings.add("The copy will show as inserts into a _shardkit.* collection, and the swap as a rename, in "
                    + Words.count(wider.size(), "change stream") + ": " + Words.some(wider)
                    + ". Filter them out by ns.");
        }
        return warnings;
    }

    @Override
    public String toString() {
        return "on " + scope + (client.isEmpty() ? "" : " (" + client + ")");
    }
}

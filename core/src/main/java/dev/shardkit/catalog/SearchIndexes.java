package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Search indexes live in another process, so neither a copy of the documents nor one of the catalog holds them. */
public final class SearchIndexes {
    /** The ways in which servers say that they have no search process. */
    private static final Predicate<Throwable> NO_SEARCH = ServerError.is(59, 115, 31082, 40324, 6047401);

    private static final int PARALLEL_QUERIES = 8;

    private SearchIndexes() {}

    /** Those that have any. The first is asked alone, since most deployments answer that they have no search at all. */
    public static Mono<List<Namespace>> among(Cluster cluster, List<Namespace> collections) {
        Function<Namespace, Mono<Namespace>> ask = name -> cluster.servers()
                .query(Query.aggregate(name.database(), name.collection(), doc("$listSearchIndexes", doc()))
                        .preferring(ReadPreference.primaryPreferred()))
                .filter(indexes -> !indexes.isEmpty())
                .map(indexes -> name)
                .onErrorComplete(ServerError.is(ServerError.NAMESPACE_NOT_FOUND));
        return Flux.fromIterable(collections)
                .take(1)
                .flatMap(ask)
                .concatWith(Flux.fromIterable(collections).skip(1).flatMapSequential(ask, PARALLEL_QUERIES))
                .onErrorComplete(NO_SEARCH)
                .collectList();
    }
}

package dev.shardkit.it.cases;

import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.follow.Follow;
import dev.shardkit.follow.FollowRequest;
import dev.shardkit.follow.FollowResult;
import dev.shardkit.it.faults.Setup;
import dev.shardkit.support.JobListener;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Sinks;

/** The job {@code follow} on one database, through the Java API. Closing it stores every write so far. */
final class Following implements AutoCloseable {
    final List<String> notices = new CopyOnWriteArrayList<>();

    private final Sinks.Empty<Void> stop = Sinks.empty();
    private final CompletableFuture<FollowResult> result;

    /** Returns once it has a place in the stream. */
    Following(Repo repo, Db db, String... excludes) {
        JobListener listener = new JobListener() {
            @Override
            public void notice(String message) {
                notices.add(message);
            }
        };
        FollowRequest request = FollowRequest.of(
                        Connection.to(db.cluster().uri()), repo.folder().toString())
                .withSelection(Selection.of(List.of(db.name()), List.of(excludes)));
        result = Follow.run(request, listener, stop.asMono()).toFuture();
        Setup.eventually().until(() -> result.isDone() || said("Recording"));
    }

    /** The cluster time, as {@code --at} takes it. It is no earlier than any acknowledged write. */
    static String now(Db db) {
        return at(db.admin()
                .run("{listDatabases: 1, nameOnly: true}")
                .getDocument("$clusterTime")
                .getTimestamp("clusterTime"));
    }

    static String at(BsonTimestamp time) {
        return time.getTime() + ":" + time.getInc();
    }

    boolean said(String words) {
        return notices.stream().anyMatch(notice -> notice.contains(words));
    }

    @Override
    public void close() {
        stop.tryEmitEmpty();
        result.join();
    }
}

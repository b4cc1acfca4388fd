package dev.shardkit.export;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.Stored;
import dev.shardkit.changes.Times;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.State;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Writes one collection of a backup to a stream. It needs no server, and changes nothing in the repository. */
public final class Export {
    /** The stream did not take what was written to it. */
    public static final class Unwritable extends ShardkitException {
        Unwritable(IOException cause) {
            super(
                    "Cannot write the export: " + Words.reason(cause)
                            + ". What was written is incomplete. Make room, or send it elsewhere.",
                    cause);
        }
    }

    private Export() {}

    /**
     * Completes only if every document was written. An {@code _id} that is not there is a failure.
     *
     * @param out is flushed but not closed
     */
    public static Mono<ExportResult> run(ExportRequest request, OutputStream out, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(
                        request.repository(),
                        repository -> stop.guard(PointInTime.find(
                                        repository,
                                        request.backup(),
                                        request.at(),
                                        Selection.exactly(Stored.userName(request.collection()))))
                                .flatMap(point -> State.using(
                                        stop.guard(point.open(
                                                List.of(find(point.backup(), point.time(), request.collection())),
                                                listener)),
                                        state -> stop.guard(export(state, request, out, listener))))));
    }

    private static Mono<ExportResult> export(
            State state, ExportRequest request, OutputStream out, JobListener listener) {
        Manifest backup = state.backup().manifest();
        StoredCollection collection = find(state.backup(), null, request.collection());
        Printer printer = new Printer(request, collection.definition(), out, listener);
        listener.phase("Exporting", collection.tally().bytes());
        // The next batch is read while this one is written.
        return state.read(collection)
                .concatMap(
                        batch -> Blocking.run(() -> {
                            printer.print(batch);
                            listener.advance(batch.length());
                        }),
                        1)
                .then(Mono.fromSupplier(() -> new ExportResult(backup, printer.finish(backup.id()))))
                .doOnNext(result -> {
                    if (!request.ids().isEmpty() && result.documents() > 1) {
                        listener.notice(
                                Words.count(result.documents(), "document")
                                        + " match, and all were written: their _ids differ in type, or the collection has one _id several times.");
                    }
                });
    }

    private static StoredCollection find(StoredBackup backup, @Nullable BsonTimestamp time, Namespace name) {
        StoredCollection found = backup.collections().stream()
                .filter(stored -> stored.name().equals(name)
                        || stored.definition().stored().equals(name))
                .findFirst()
                .orElseThrow(() -> missing(backup, time, name));
        if (found.definition().kind() == Kind.VIEW) {
            Namespace source = new Namespace(
                    name.database(), Documents.text(found.definition().options(), "viewOn"));
            throw new ShardkitException(name + " is a view, and only a server can work out its documents. Export "
                    + source + ", which it is on, or restore both.");
        }
        return found;
    }

    private static ShardkitException missing(StoredBackup backup, @Nullable BsonTimestamp time, Namespace name) {
        List<Namespace> likeliestFirst = backup.collections().stream()
                .map(StoredCollection::name)
                .sorted(Comparator.comparing(
                                (Namespace other) -> !other.collection().equalsIgnoreCase(name.collection()))
                        .thenComparing(other -> !other.database().equalsIgnoreCase(name.database())))
                .toList();
        String where = time == null ? "Backup " + backup.manifest().id() : "The state at " + Times.describe(time);
        return new ShardkitException(where + " has no collection " + name
                + (time == null ? "" : " (shardkit changes lists drops and renames)") + ". It holds "
                + Words.some(likeliestFirst) + ".");
    }
}

package dev.shardkit.export;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.history.Moment;
import dev.shardkit.repository.Location;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What to export.
 *
 * @param backup its id; null for the latest
 * @param collection {@code db.system.buckets.name} gives a time series as it is stored, instead of its measurements
 * @param ids only the documents whose {@code _id} equals one of these; none for all. See {@link Ids#meanings}
 * @param at the time whose state is meant, from recorded changes; null for the backup as it is
 */
public record ExportRequest(
        Location repository,
        @Nullable String backup,
        Namespace collection,
        Format format,
        List<BsonValue> ids,
        @Nullable Moment at) {

    public ExportRequest {
        ids = List.copyOf(ids);
    }

    public static ExportRequest of(String repository, Namespace collection) {
        return of(Location.of(repository), collection);
    }

    public static ExportRequest of(Location repository, Namespace collection) {
        return new ExportRequest(repository, null, collection, Format.JSON, List.of(), null);
    }

    public ExportRequest withBackup(@Nullable String backup) {
        return new ExportRequest(repository, backup, collection, format, ids, at);
    }

    public ExportRequest withFormat(Format format) {
        return new ExportRequest(repository, backup, collection, format, ids, at);
    }

    public ExportRequest withIds(List<BsonValue> ids) {
        return new ExportRequest(repository, backup, collection, format, ids, at);
    }

    public ExportRequest withAt(@Nullable Moment at) {
        return new ExportRequest(repository, backup, collection, format, ids, at);
    }
}

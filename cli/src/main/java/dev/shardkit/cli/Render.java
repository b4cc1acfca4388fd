package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.BucketKeys;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Route;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonTimestamp;

/** How backups and collections are shown, the same in every command. */
final class Render {
    private Render() {}

    static BsonDocument json(Manifest backup) {
        Origin origin = backup.origin();
        BsonTimestamp time = backup.clusterTime();
        return doc(
                "id",
                backup.id(),
                "kind",
                kind(backup),
                "parent",
                backup.chain().parent() == null
                        ? BsonNull.VALUE
                        : backup.chain().parent(),
                "uses",
                backup.chain().uses(),
                "layered",
                backup.layered(),
                "time",
                backup.time().toString(),
                "clusterTime",
                time == null ? BsonNull.VALUE : clusterTime(time),
                "startedAt",
                backup.startedAt().toString(),
                "finishedAt",
                backup.finishedAt().toString(),
                "source",
                doc(
                        "id",
                        origin.id(),
                        "hosts",
                        origin.hosts(),
                        "topology",
                        origin.topology().label(),
                        "version",
                        origin.version(),
                        "shards",
                        origin.shards()),
                "include",
                backup.selection().includes().stream().map(Object::toString).toList(),
                "exclude",
                backup.selection().excludes().stream().map(Object::toString).toList(),
                "route",
                backup.route() == Route.MONGOS ? "mongos" : "direct",
                "collections",
                backup.collections(),
                "documents",
                backup.tally().documents(),
                "bytes",
                backup.tally().bytes(),
                "storedBytes",
                backup.storedBytes(),
                "notices",
                backup.notices());
    }

    static BsonDocument json(Definition definition, Tally tally) {
        Sharding sharding = definition.sharding();
        return doc(
                "name", definition.name().toString(),
                "kind", definition.kind().label(),
                "documents", tally.documents(),
                "bytes", tally.bytes(),
                "digest", HexFormat.of().toHexDigits(tally.digest()),
                "options", definition.options(),
                "indexes", definition.indexes(),
                "shardKey",
                        sharding == null
                                ? BsonNull.VALUE
                                : BucketKeys.asUsersWriteIt(definition, sharding.key())
                                        .pattern(),
                "zones",
                        sharding == null
                                ? List.of()
                                : sharding.zones().stream()
                                        .map(zone -> doc("zone", zone.zone(), "min", zone.min(), "max", zone.max()))
                                        .toList());
    }

    static String kind(Manifest backup) {
        return backup.chain().parent() == null ? "full" : "incremental";
    }

    /** Marks an amount that is the server's estimate, as those of layered collections are until they are read. */
    static String roughly(boolean estimate, Object amount) {
        return (estimate ? "~" : "")
                + (amount instanceof Long count ? String.format(Locale.ROOT, "%,d", count) : amount);
    }

    static String clusterTime(BsonTimestamp time) {
        return Integer.toUnsignedString(time.getTime()) + ":" + Integer.toUnsignedString(time.getInc());
    }

    static String shardKey(Definition definition) {
        Sharding sharding = definition.sharding();
        return sharding == null
                ? ""
                : BucketKeys.asUsersWriteIt(definition, sharding.key())
                        + (sharding.unique() ? " unique" : "")
                        + (sharding.zones().isEmpty()
                                ? ""
                                : ", " + Words.count(sharding.zones().size(), "zone range"));
    }

    static String amount(long collections, Tally tally) {
        return Words.count(collections, "collection") + ", " + Words.count(tally.documents(), "document") + ", "
                + Words.size(tally.bytes());
    }

    static String summary(Manifest backup) {
        String route = switch (backup.route()) {
            case DIRECT ->
                ", directly from " + Words.count(backup.origin().shards().size(), "shard");
            case MONGOS -> ", through mongos";
            case AUTO -> "";
        };
        return Words.count(backup.collections(), "collection") + ", "
                + roughly(backup.layered(), Words.count(backup.tally().documents(), "document")) + ", "
                + roughly(backup.layered(), Words.size(backup.tally().bytes()))
                + " (" + Words.size(backup.storedBytes()) + " stored"
                + (backup.chain().parent() == null
                        ? ""
                        : " on top of " + backup.chain().parent()) + ") in "
                + seconds(Duration.between(backup.startedAt(), backup.finishedAt())) + route;
    }

    static String seconds(Duration duration) {
        return String.format(Locale.ROOT, "%.1f s", duration.toMillis() / 1000.0);
    }
}

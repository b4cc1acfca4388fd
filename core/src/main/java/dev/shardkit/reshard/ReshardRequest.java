package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.repository.Location;
import dev.shardkit.reshard.plan.PlanRequest;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.time.Duration;
import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Which collection is to get which key, and how.
 *
 * @param target the collection, its one new key, and the copy's zones and chunks
 * @param backupFirst a repository to back the collection up into before anything changes
 */
public record ReshardRequest(
        Connection connection,
        PlanRequest target,
        Copying copying,
        Switching switching,
        @Nullable Location backupFirst) {
    /**
     * @param maxRate document bytes a second, or 0 for no limit
     * @param maxLag copying waits while the double-writes or a secondary are further behind than this
     * @param sliceBytes the most that is copied at one snapshot, and so that a rerun repeats; 0 for the default
     */
    public record Copying(Route route, long maxRate, Duration maxLag, long sliceBytes) {
        public static final Copying DEFAULT = new Copying(Route.AUTO, 0, Duration.ofSeconds(10), 0);
    }

    /**
     * @param hold whether to keep double-writing until {@link Reshard#cutover} is called
     * @param budget how long a fence may be up before the attempt is undone
     */
    public record Switching(boolean hold, FenceChoice fence, Duration budget) {
        public static final Switching DEFAULT = new Switching(false, FenceChoice.AUTO, Duration.ofSeconds(2));
    }

    public ReshardRequest {
        if (target.keys().size() != 1) {
            throw new IllegalArgumentException(
                    "Resharding takes one key, not " + target.keys().size() + ".");
        }
    }

    public static ReshardRequest of(Connection connection, Namespace name, ShardKey key) {
        return new ReshardRequest(
                connection, new PlanRequest(name, List.of(key), null, 0), Copying.DEFAULT, Switching.DEFAULT, null);
    }

    public Namespace name() {
        return target.name();
    }

    public ShardKey key() {
        return target.keys().get(0);
    }

    /** @param zones ranges of the new key; an empty list gives up the collection's zones */
    public ReshardRequest withZones(List<ZoneRange> zones) {
        return with(new PlanRequest(name(), target.keys(), zones, target.chunks()));
    }

    public ReshardRequest withChunks(int chunks) {
        return with(new PlanRequest(name(), target.keys(), target.zones(), chunks));
    }

    public ReshardRequest withRoute(Route route) {
        return with(new Copying(route, copying.maxRate(), copying.maxLag(), copying.sliceBytes()));
    }

    public ReshardRequest withMaxRate(long maxRate) {
        return with(new Copying(copying.route(), maxRate, copying.maxLag(), copying.sliceBytes()));
    }

    public ReshardRequest withMaxLag(Duration maxLag) {
        return with(new Copying(copying.route(), copying.maxRate(), maxLag, copying.sliceBytes()));
    }

    public ReshardRequest withSliceBytes(long sliceBytes) {
        return with(new Copying(copying.route(), copying.maxRate(), copying.maxLag(), sliceBytes));
    }

    public ReshardRequest withHold(boolean hold) {
        return with(new Switching(hold, switching.fence(), switching.budget()));
    }

    public ReshardRequest withFence(FenceChoice fence) {
        return with(new Switching(switching.hold(), fence, switching.budget()));
    }

    public ReshardRequest withCutoverBudget(Duration budget) {
        return with(new Switching(switching.hold(), switching.fence(), budget));
    }

    public ReshardRequest withBackupFirst(@Nullable String repository) {
        return new ReshardRequest(
                connection, target, copying, switching, repository == null ? null : Location.of(repository));
    }

    public ReshardRequest withBackupFirst(Location repository) {
        return new ReshardRequest(connection, target, copying, switching, repository);
    }

    private ReshardRequest with(PlanRequest target) {
        return new ReshardRequest(connection, target, copying, switching, backupFirst);
    }

    private ReshardRequest with(Copying copying) {
        return new ReshardRequest(connection, target, copying, switching, backupFirst);
    }

    private ReshardRequest with(Switching switching) {
        return new ReshardRequest(connection, target, copying, switching, backupFirst);
    }

    /** What another process needs to go on with the job. It leaves out what can hold a secret. */
    BsonDocument settings() {
        List<ZoneRange> zones = target.zones();
        return doc(
                "zones",
                        zones == null
                                ? null
                                : zones.stream().map(ZoneRange::toTag).toList(),
                "chunks", target.chunks(),
                "route", copying.route().name(),
                "maxRate", copying.maxRate(),
                "maxLagMillis", copying.maxLag().toMillis(),
                "sliceBytes", copying.sliceBytes(),
                "fence", switching.fence().name(),
                "budgetMillis", switching.budget().toMillis());
    }

    static ReshardRequest fromSettings(Connection connection, Namespace name, ShardKey key, BsonDocument settings) {
        return new ReshardRequest(
                connection,
                new PlanRequest(
                        name,
                        List.of(key),
                        settings.containsKey("zones")
                                ? Documents.list(settings, "zones").stream()
                                        .map(ZoneRange::ofTag)
                                        .toList()
                                : null,
                        (int) Documents.number(settings, "chunks")),
                new Copying(
                        Route.valueOf(Documents.text(settings, "route")),
                        Documents.number(settings, "maxRate"),
                        Duration.ofMillis(Documents.number(settings, "maxLagMillis")),
                        Documents.number(settings, "sliceBytes")),
                new Switching(
                        true,
                        FenceChoice.valueOf(Documents.text(settings, "fence")),
                        Duration.ofMillis(Documents.number(settings, "budgetMillis"))),
                null);
    }
}

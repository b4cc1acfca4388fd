package dev.shardkit.cli;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.reshard.plan.PlanRequest;
import dev.shardkit.reshard.plan.Zones;
import dev.shardkit.routing.ShardKey;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a collection is laid out under its new key. */
final class LayoutOptions {
    @Option(
            names = "--zones",
            paramLabel = "LIST|none",
            description =
                    "Zone ranges of the new key, as in '[{zone: \"eu\", min: {region: \"A\"}, max: {region: \"M\"}}]'. Needed if it has zones now.")
    private @Nullable String zones;

    @Option(
            names = "--chunks",
            paramLabel = "N",
            converter = Converters.ToCount.class,
            description = "How many chunks to start with. Default: as few as spread the data evenly.")
    private int chunks;

    PlanRequest request(Namespace name, List<ShardKey> keys, JobCommand command) {
        if (keys.isEmpty() && (zones != null || chunks > 0)) {
            throw command.usage("--zones and --chunks lay out a new key, so they need --key.");
        }
        try {
            return new PlanRequest(name, keys, zones == null ? null : Zones.parse(zones), chunks);
        } catch (IllegalArgumentException e) {
            throw command.usage("Invalid value for option '--zones': " + e.getMessage());
        }
    }
}

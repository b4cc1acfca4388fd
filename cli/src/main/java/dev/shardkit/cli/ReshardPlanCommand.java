package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Connection;
import dev.shardkit.reshard.plan.Plan;
import dev.shardkit.reshard.plan.PlanRequest;
import dev.shardkit.reshard.plan.Planner;
import dev.shardkit.support.ShardkitException;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "plan",
        description = "Show how a collection is spread now, and compare new keys for it. Changes nothing.")
final class ReshardPlanCommand extends JobCommand {
    @Parameters(paramLabel = "DB.COLLECTION", converter = Converters.ToNamespace.class, description = "The collection.")
    private @Nullable Namespace name;

    @Option(names = "--uri", paramLabel = "URI", description = "The cluster. Default: SHARDKIT_URI.")
    private @Nullable String uri;

    @Mixin
    private final KeyOptions keys = new KeyOptions();

    @Mixin
    private final LayoutOptions layout = new LayoutOptions();

    @Mixin
    private final ConnectionOptions connection = new ConnectionOptions();

    private @Nullable Plan result;

    @Override
    void run() {
        PlanRequest request = layout.request(requireNonNull(name), keys.all(), this);
        Connection cluster = connection.to(required(uri, "--uri", "SHARDKIT_URI"), this);
        Plan plan = await(listener -> Planner.run(cluster, request, listener));
        result = plan;
        boolean refused =
                !plan.candidates().isEmpty() && plan.candidates().stream().noneMatch(plan::fits);
        if (!refused || !json()) {
            report(() -> PlanJson.of(plan), () -> new PlanText(plan, console()).print());
        }
        if (refused) {
            throw new ShardkitException(
                    plan.candidates().stream().map(plan::refusal).collect(Collectors.joining("\n")));
        }
    }

    @Override
    BsonDocument failure(Throwable error) {
        return result == null ? doc() : PlanJson.of(result);
    }
}

package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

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

@Command(
        name = "plan",
        description = "Show how a collection is spread now, and compare new keys for it. Changes nothing.")
final class ReshardPlanCommand extends JobCommand {
    @Mixin
    private final ReshardTarget target = new ReshardTarget();

    @Mixin
    private final KeyOptions keys = new KeyOptions();

    @Mixin
    private final LayoutOptions layout = new LayoutOptions();

    private @Nullable Plan result;

    @Override
    void run() {
        PlanRequest request = layout.request(target.name(), keys.all(), this);
        Connection cluster = target.connection(this);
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

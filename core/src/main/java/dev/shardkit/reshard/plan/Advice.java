package dev.shardkit.reshard.plan;

import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.List;

/** Words what a key risks and what it costs. */
final class Advice {
    /** A shard with this many fair shares is worth a warning. */
    private static final double UNEVEN = 1.5;

    private Advice() {}

    /** What the key's values may do to the cluster. */
    static List<String> risks(KeyProfile profile, Spread spread, Present present) {
        List<String> risks = new ArrayList<>();
        int shards = present.destinations().size();
        if (profile.growth() == Growth.RISING || profile.growth() == Growth.FALLING) {
            risks.add(
                    "The newest documents have the key's " + (profile.growth() == Growth.RISING ? "highest" : "lowest")
                            + " values. If it is monotonic, all new documents will go to one hot shard. Hash its first field, or put another before it.");
        }
        if (profile.jumbo() > 0) {
            risks.add(Words.count(profile.jumbo(), "jumbo chunk") + " would form, which can neither split nor move: "
                    + Value.of(profile.frequent().get(0).value()) + " alone holds about "
                    + Words.size(profile.frequent().get(0).bytes()) + ", and a chunk at most "
                    + Words.size(present.chunkBytes())
                    + ". Add a field such as _id to the end of the key.");
        }
        if (profile.cardinality() < 10L * shards && profile.cardinality() * 10 < profile.sampled() - profile.arrays()) {
            risks.add(
                    "The key has low cardinality: with " + Words.count(profile.cardinality(), "value")
                            + " there can never be more chunks of data than that. Add a field such as _id to the end of the key.");
        }
        spread.shares().forEach((shard, share) -> {
            if (share * shards > UNEVEN && profile.sampled() >= 10 * shards) {
                risks.add("The data would be uneven: " + shard + " would hold " + Math.round(100 * share) + "% of it.");
            }
        });
        if (profile.missing() > 0) {
            risks.add("A field of the key is missing or null in " + (profile.exact() ? "" : "about ")
                    + Words.count(profile.missing(), "document")
                    + ". It counts as null there; check the spelling if that is a surprise.");
        }
        return risks;
    }

    /** What stops working. */
    static List<String> breakages(ShardKey key, int majorVersion) {
        return majorVersion > 7
                ? List.of()
                : List.of("On MongoDB 7.0, upserts and findAndModify fail unless their filter has "
                        + String.join(" and ", key.paths())
                        + (key.paths().equals(List.of("_id"))
                                ? ", and so do updateOne and deleteOne."
                                : "; so do updateOne and deleteOne, unless it has _id.")
                        + " Check your applications first.");
    }

    /** What gets slower, or needs care. */
    static List<String> costs(ShardKey key, Definition before, Definition after) {
        List<String> costs = new ArrayList<>();
        String first = key.paths().get(0);
        Sharding old = before.sharding();
        String oldFirst = old == null ? first : old.key().paths().get(0);
        costs.add("Queries without " + first + " go to every shard"
                + (oldFirst.equals(first) ? "." : ", those by " + oldFirst + " among them."));
        key.fields().stream()
                .filter(ShardKey.Field::hashed)
                .forEach(field -> costs.add("Range queries on " + field.path() + " go to every shard"
                        + (key.startsHashed() ? "" : " that holds their " + first) + ", since it is hashed."));
        if (before.options().containsKey("collation")) {
            costs.add("Queries by a string in the key go to every shard unless they ask for the simple collation.");
        }
        if (!key.paths().equals(List.of("_id"))) {
            costs.add("_id is unique only within each shard.");
            costs.add(
                    "Changing a document's key needs a retryable write or a transaction, with the whole key in its filter.");
        }
        after.indexes().stream()
                .skip(before.indexes().size())
                .forEach(index -> costs.add(
                        "The index " + Definition.nameOf(index) + " is added, since no other can serve the key."));
        return costs;
    }
}

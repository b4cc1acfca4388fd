package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Sharding;
import dev.shardkit.reshard.plan.Candidate;
import dev.shardkit.reshard.plan.KeyProfile;
import dev.shardkit.reshard.plan.Plan;
import dev.shardkit.reshard.plan.Present;
import dev.shardkit.routing.ZoneRange;
import java.util.List;
import java.util.Locale;
import org.bson.BsonDocument;
import org.bson.BsonNull;

/** A resharding plan for programs. */
final class PlanJson {
    private PlanJson() {}

    static BsonDocument of(Plan plan) {
        Sharding sharding = plan.source().definition().sharding();
        return doc(
                "name", plan.source().name().toString(),
                "documents", plan.documents(),
                "bytes", plan.bytes(),
                "shardKey", sharding == null ? BsonNull.VALUE : sharding.key().pattern(),
                "zones", zones(plan.source().definition().zones()),
                "balancer", plan.present().balancer().label(),
                "chunkBytes", plan.present().chunkBytes(),
                "shards", plan.present().shards().stream().map(PlanJson::now).toList(),
                "changeStreams",
                        plan.streams().stream()
                                .map(stream ->
                                        doc("on", stream.scope(), "ends", stream.ends(), "client", stream.client()))
                                .toList(),
                "problems", plan.problems(),
                "warnings", plan.warnings(),
                "fence", Plan.FENCE_RULE,
                "candidates",
                        plan.candidates().stream()
                                .map(candidate -> of(plan, candidate))
                                .toList());
    }

    private static BsonDocument now(Present.Holding holding) {
        return doc(
                "name", holding.shard().name(),
                "documents", holding.size().documents(),
                "bytes", holding.size().bytes(),
                "chunks", holding.chunks(),
                "jumboChunks", holding.jumboChunks(),
                "zones", holding.shard().zones(),
                "draining", holding.shard().draining());
    }

    private static BsonDocument of(Plan plan, Candidate candidate) {
        KeyProfile profile = candidate.profile();
        return doc(
                "key", candidate.key().pattern(),
                "fits", plan.fits(candidate),
                "sampled", profile.sampled(),
                "exact", profile.exact(),
                "cardinality", profile.cardinality(),
                "frequent", profile.frequent().stream().map(PlanJson::of).toList(),
                "jumboChunks", profile.jumbo(),
                "growth", profile.growth().name().toLowerCase(Locale.ROOT),
                "missing", profile.missing(),
                "arrays", profile.arrays(),
                "zones", zones(candidate.zones()),
                "shards",
                        plan.present().shards().stream()
                                .map(holding ->
                                        after(plan, candidate, holding.shard().name()))
                                .toList(),
                "problems", candidate.problems(),
                "warnings", candidate.warnings(),
                "costs", candidate.costs());
    }

    private static BsonDocument of(KeyProfile.Frequent frequent) {
        return doc(
                "value", frequent.value(),
                "documents", frequent.documents(),
                "bytes", frequent.bytes(),
                "jumbo", frequent.jumbo());
    }

    private static BsonDocument after(Plan plan, Candidate candidate, String shard) {
        return doc(
                "name",
                shard,
                "bytes",
                plan.bytesAfter(candidate, shard),
                "chunks",
                candidate.spread().chunksOn(shard));
    }

    private static List<BsonDocument> zones(List<ZoneRange> zones) {
        return zones.stream()
                .map(zone -> doc("zone", zone.zone(), "min", zone.min(), "max", zone.max()))
                .toList();
    }
}

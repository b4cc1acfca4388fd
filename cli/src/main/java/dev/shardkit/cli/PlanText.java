package dev.shardkit.cli;

import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.reshard.plan.Candidate;
import dev.shardkit.reshard.plan.Growth;
import dev.shardkit.reshard.plan.KeyProfile;
import dev.shardkit.reshard.plan.Plan;
import dev.shardkit.reshard.plan.Present;
import dev.shardkit.support.Words;
import java.util.Locale;

/** A resharding plan for people. */
final class PlanText {
    private static final int BAR = 24;
    private static final String LABEL = "%-14s";

    private final Plan plan;
    private final Console console;

    PlanText(Plan plan, Console console) {
        this.plan = plan;
        this.console = console;
    }

    void print() {
        present();
        plan.candidates().forEach(this::candidate);
        if (plan.candidates().size() > 1) {
            comparison();
        }
        console.result("");
        plan.problems().forEach(problem -> line("refused", problem));
        plan.warnings().forEach(warning -> line("warning", warning));
        if (plan.candidates().isEmpty()) {
            console.result("Nothing was changed. To judge a new key, add --key.");
        } else {
            line("cut-over", Plan.FENCE_RULE);
            console.result("Nothing was changed.");
        }
    }

    private void present() {
        Sharding sharding = plan.source().definition().sharding();
        console.result(plan.source().name() + ": " + Words.count(plan.documents(), "document") + ", "
                + Words.size(plan.bytes()));
        line(
                "shard key",
                sharding == null
                        ? "none: it is not sharded"
                        : Render.shardKey(plan.source().definition()));
        line("balancer", plan.present().balancer().label());
        plan.source().definition().zones().forEach(zone -> line("zone", zone.toString()));
        console.result("");
        Table table = new Table("SHARD", ">CHUNKS", ">JUMBO", ">DOCUMENTS", ">SIZE", "", "ZONES");
        for (Present.Holding holding : plan.present().shards()) {
            table.add(
                    holding.shard().name() + (holding.shard().draining() ? " (draining)" : ""),
                    holding.chunks(),
                    holding.jumboChunks(),
                    holding.size().documents(),
                    Words.size(holding.size().bytes()),
                    bar(holding.size().bytes()),
                    String.join(", ", holding.shard().zones()));
        }
        table.print(console);
    }

    private void candidate(Candidate candidate) {
        KeyProfile profile = candidate.profile();
        String about = profile.exact() ? "" : "about ";
        console.result("");
        console.result("Key " + candidate.key() + ": " + verdict(candidate) + ", judged on "
                + (profile.exact() ? "all " : "a sample of ") + Words.count(profile.sampled(), "document"));
        line("cardinality", about + Words.count(profile.cardinality(), "value"));
        if (profile.frequent().isEmpty()) {
            line("most frequent", "no value stands out");
        }
        String label = "most frequent";
        for (KeyProfile.Frequent each : profile.frequent()) {
            line(
                    label,
                    Value.of(each.value()) + ": " + about + Words.count(each.documents(), "document") + ", "
                            + Words.size(each.bytes()) + " (" + percent(each.bytes()) + ")"
                            + (each.jumbo() ? ", a jumbo chunk" : ""));
            label = "";
        }
        line("growth", growth(profile.growth()));
        line("missing", affected(profile, profile.missing()));
        line("arrays", affected(profile, profile.arrays()));
        candidate.zones().forEach(zone -> line("zone", zone.toString()));
        console.result("");
        Table table = new Table("SHARD", ">NOW", "", ">AFTER", "", ">CHUNKS");
        for (Present.Holding holding : plan.present().shards()) {
            String shard = holding.shard().name();
            long now = holding.size().bytes();
            long after = plan.bytesAfter(candidate, shard);
            table.add(
                    shard,
                    Words.size(now),
                    bar(now),
                    Words.size(after),
                    bar(after),
                    candidate.spread().chunksOn(shard));
        }
        table.print(console);
        console.result("");
        candidate.problems().forEach(problem -> line("refused", problem));
        candidate.warnings().forEach(warning -> line("warning", warning));
        candidate.costs().forEach(cost -> line("cost", cost));
    }

    private void comparison() {
        console.result("");
        Table table = new Table("KEY", ">VALUES", ">JUMBO", ">FULLEST SHARD", "GROWTH", "VERDICT");
        for (Candidate candidate : plan.candidates()) {
            KeyProfile profile = candidate.profile();
            long fullest = plan.present().shards().stream()
                    .mapToLong(holding ->
                            plan.bytesAfter(candidate, holding.shard().name()))
                    .max()
                    .orElse(0);
            table.add(
                    candidate.key(),
                    profile.cardinality(),
                    profile.jumbo(),
                    percent(fullest),
                    profile.growth().name().toLowerCase(Locale.ROOT),
                    verdict(candidate));
        }
        table.print(console);
    }

    private String verdict(Candidate candidate) {
        if (!plan.fits(candidate)) {
            return "refused";
        }
        return "fits"
                + (candidate.warnings().isEmpty()
                        ? ""
                        : " with " + Words.count(candidate.warnings().size(), "warning"));
    }

    private static String growth(Growth growth) {
        return switch (growth) {
            case SPREAD -> "not monotonic";
            case RISING -> "monotonic, rising";
            case FALLING -> "monotonic, falling";
            case UNKNOWN -> "cannot be told from these documents";
        };
    }

    private static String affected(KeyProfile profile, long documents) {
        if (documents == 0) {
            return profile.exact() ? "none" : "none in the sample";
        }
        return (profile.exact() ? "" : "about ") + Words.count(documents, "document");
    }

    private String percent(long bytes) {
        return String.format(Locale.ROOT, "%.1f%%", 100.0 * bytes / Math.max(1, plan.bytes()));
    }

    /** Every bar of a plan is on one scale, on which the whole collection fills it. */
    private String bar(long bytes) {
        int filled = bytes <= 0
                ? 0
                : (int) Math.min(BAR, Math.max(1, Math.round((double) BAR * bytes / Math.max(1, plan.bytes()))));
        return "#".repeat(filled) + ".".repeat(BAR - filled);
    }

    private void line(String label, String text) {
        console.result("  " + LABEL.formatted(label) + " " + text);
    }
}

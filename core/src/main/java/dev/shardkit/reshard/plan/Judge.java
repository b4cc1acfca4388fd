package dev.shardkit.reshard.plan;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.KeyChange;
import dev.shardkit.catalog.Multikey;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Holds what was read from the cluster, and judges keys by it. */
record Judge(
        PlanRequest request,
        Definition definition,
        Present present,
        Sample sample,
        Multikey multikey,
        Disk disk,
        int majorVersion) {
    Candidate judge(ShardKey key) {
        Sharding old = definition.sharding();
        List<Sample.Group> groups = sample.groups(key);
        KeyProfile profile =
                KeyProfile.of(key, sample, groups, old == null ? null : old.layout(), present.chunkBytes());

        List<ZoneRange> asked = Objects.requireNonNullElse(
                request.zones(), KeyChange.has(definition, key) ? definition.zones() : List.of());
        List<String> badZones = Zones.problems(asked, key, present.destinations());
        Spread spread = Spread.plan(
                key, groups, badZones.isEmpty() ? Zones.complete(asked, key) : List.of(), request.chunks(), present);

        List<String> obstacles = KeyChange.obstacles(definition, key, multikey.indexes());
        Definition after = obstacles.isEmpty() ? KeyChange.apply(definition, key, multikey.indexes()) : definition;
        List<String> risks = Advice.risks(profile, spread, present);
        List<String> costs = Advice.costs(key, definition, after);
        if (KeyChange.has(definition, key)) {
            return new Candidate(
                    after,
                    profile,
                    spread,
                    badZones,
                    all(List.of("The collection has this key already."), risks),
                    costs);
        }
        return new Candidate(
                after,
                profile,
                spread,
                all(
                        arrays(profile),
                        obstacles,
                        undecidedZones(),
                        badZones,
                        disk.problems(present.total(), spread.shares())),
                all(risks, formerArrays(key, profile), otherChunkCount(spread), Advice.breakages(key, majorVersion)),
                costs);
    }

    private static List<String> arrays(KeyProfile profile) {
        return when(
                profile.arrays() > 0,
                "A shard key cannot hold an array, and this one would in " + (profile.exact() ? "" : "about ")
                        + Words.count(profile.arrays(), "document") + ", such as _id " + Words.some(profile.arrayIds())
                        + ". Change them, or choose another key.");
    }

    /** The sample can miss a few arrays, which an index remembers. */
    private List<String> formerArrays(ShardKey key, KeyProfile profile) {
        List<String> paths = key.paths().stream().filter(multikey::covers).toList();
        return when(
                !paths.isEmpty() && !profile.exact() && profile.arrays() == 0,
                "An index has met arrays in " + Words.some(paths)
                        + ", though the sample has none. If one is still there, the job will stop at that document and name it.");
    }

    private List<String> undecidedZones() {
        return when(
                request.zones() == null && !definition.zones().isEmpty(),
                "Its zone ranges ("
                        + Words.some(definition.zones().stream()
                                .map(ZoneRange::zone)
                                .distinct()
                                .toList())
                        + ") are ranges of the old key. Give those of the new key with --zones, or drop them with --zones none.");
    }

    private List<String> otherChunkCount(Spread spread) {
        int made = spread.starts().size();
        return when(
                request.chunks() > 0 && made != request.chunks(),
                "It will start with " + Words.count(made, "chunk") + ", not " + request.chunks()
                        + (made < request.chunks()
                                ? ": the sample gives no more places to split at."
                                : ": the zones need more."));
    }

    private static List<String> when(boolean holds, String sentence) {
        return holds ? List.of(sentence) : List.of();
    }

    @SafeVarargs
    private static List<String> all(List<String>... lists) {
        List<String> all = new ArrayList<>();
        for (List<String> list : lists) {
            all.addAll(list);
        }
        return List.copyOf(all);
    }
}

package dev.shardkit.reshard.plan;

import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.support.ShardkitException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a collection is laid out now, and how it would be under each of some keys. Sizes are the servers' estimates.
 *
 * @param streams applications' change streams that resharding would touch
 * @param problems what stands in the way, whatever the key
 * @param warnings what the operator should know, whatever the key
 */
public record Plan(
        SourceCollection source,
        Present present,
        List<Candidate> candidates,
        List<ChangeStream> streams,
        List<String> problems,
        List<String> warnings) {
    /** When the cut-over goes ahead by itself. */
    public static final String FENCE_RULE =
            "With no gateway running, the cut-over refuses inserts and updates for under a second, with a validator. That cannot hold back deletes, and can stop a multi-document update part-way. So if the job sees either, --fence auto stops it before the cut-over, to be resumed; --fence validator goes ahead.";

    public long bytes() {
        return present.total().bytes();
    }

    public long documents() {
        return present.total().documents();
    }

    /** How much a shard would hold under this key. */
    public long bytesAfter(Candidate candidate, String shard) {
        return Math.round(bytes() * candidate.spread().shares().getOrDefault(shard, 0.0));
    }

    public boolean fits(Candidate candidate) {
        return problems.isEmpty() && candidate.problems().isEmpty();
    }

    /** Fails, naming each cause and the way out, unless the collection can be resharded to this key. */
    public void requireFit(Candidate candidate) {
        if (!fits(candidate)) {
            throw new ShardkitException(refusal(candidate));
        }
    }

    /** Why a key does not fit, with a line for each cause. */
    public String refusal(Candidate candidate) {
        return Stream.concat(problems.stream(), candidate.problems().stream())
                .collect(Collectors.joining(
                        "\n  ", source.name() + " cannot be resharded to " + candidate.key() + ":\n  ", ""));
    }

    /** What the operator should know before resharding to this key, in whole sentences. */
    public List<String> warnings(Candidate candidate) {
        return Stream.concat(candidate.warnings().stream(), warnings.stream()).toList();
    }
}

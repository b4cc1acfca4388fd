package dev.shardkit.restore;

import dev.shardkit.bson.Batch;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Servers;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.State;
import dev.shardkit.support.JobListener;
import dev.shardkit.transfer.Load;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Loads segments of a backup into a collection that has been made for them. */
record Loader(Cluster cluster, State state, Map<String, Servers> direct) {
    /** For segments of which some documents may be there already. The count at the end is what proves them. */
    static final Load.Manner AGAIN = new Load.Manner(false, duplicate -> {});

    /** @return as {@link Load#run} */
    Mono<Boolean> load(List<Segment> segments, Load.Target target, Load.Manner manner, JobListener progress) {
        int readers = readers(segments, target);
        Flux<Batch> batches = Flux.fromIterable(segments)
                .buffer((segments.size() + readers - 1) / readers)
                .flatMap(run -> Flux.fromIterable(run).concatMap(state::read, 0), readers, 1);
        return new Load(cluster, target, volume(segments), direct, manner).run(batches, progress);
    }

    /** Neighbouring segments come from one shard and tend to go to one, so distant ones are read together. */
    static int readers(List<Segment> segments, Load.Target target) {
        return target.routing() == null
                ? 1
                : volume(segments).readers(target.routing().shards().size());
    }

    static Load.Volume volume(List<Segment> segments) {
        return new Load.Volume(
                segments.stream().mapToLong(segment -> segment.tally().bytes()).sum(),
                segments.stream().mapToInt(Segment::largest).max().orElse(0));
    }
}

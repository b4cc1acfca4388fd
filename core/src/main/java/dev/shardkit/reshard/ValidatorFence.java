package dev.shardkit.reshard;

import dev.shardkit.catalog.FencedOptions;
import dev.shardkit.catalog.Listed;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.spi.Fence;
import dev.shardkit.transfer.Ddl;
import java.util.Optional;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/** Refuses inserts and updates with a validator that matches nothing. It is there behind every other fence too. */
final class ValidatorFence implements Fence {
    @Override
    public String name() {
        return "validator";
    }

    @Override
    public Mono<Boolean> available(Cluster cluster) {
        return Mono.just(true);
    }

    @Override
    public Mono<Void> raise(Cluster cluster, Target target) {
        return options(cluster, target)
                .flatMap(options ->
                        modify(cluster, target, FencedOptions.raising(target.name(), target.attempt(), options)));
    }

    /** Lifts whichever fence the collection has: the copy has had one of its own from the start. */
    @Override
    public Mono<Void> lift(Cluster cluster, Target target) {
        return options(cluster, target)
                .filter(options -> FencedOptions.id(options).isPresent())
                .flatMap(options -> modify(cluster, target, FencedOptions.lifting(options)));
    }

    static Mono<Boolean> stands(Cluster cluster, Target target) {
        return options(cluster, target)
                .filter(options -> FencedOptions.id(options).equals(Optional.of(target.attempt())))
                .hasElement();
    }

    private static Mono<RawBsonDocument> options(Cluster cluster, Target target) {
        return Listed.find(cluster, target.name())
                .flatMap(Mono::justOrEmpty)
                .filter(found -> target.collection().equals(found.uuid()))
                .map(Listed::options);
    }

    private static Mono<Void> modify(Cluster cluster, Target target, RawBsonDocument fields) {
        return new Ddl(cluster).modify(target.name(), target.collection(), fields);
    }
}

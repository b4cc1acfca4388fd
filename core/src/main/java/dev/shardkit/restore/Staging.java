package dev.shardkit.restore;

import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Ddl;
import java.util.Comparator;
import java.util.Map;
import org.bson.BsonBinary;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The first half of a restore: proving every collection on the target, without touching any that is there. */
final class Staging {
    static final int PARALLEL_COLLECTIONS = 8;

    private final Plan plan;
    private final Builder builder;
    private final Ddl ddl;
    private final String job;

    Staging(Plan plan, Builder builder, Ddl ddl, String job) {
        this.plan = plan;
        this.builder = builder;
        this.ddl = ddl;
        this.job = job;
    }

    /** Whether the staged copy can take its real name. The other kinds have to be made again under it. */
    static boolean renamable(Mapping.Mapped item, Ddl ddl) {
        return item.target().kind() == Kind.COLLECTION
                && !item.name().collection().startsWith("system.")
                && !ddl.permanent(item.name());
    }

    /** How many bytes {@link #run} loads. */
    long bytes() {
        return plan.items().stream()
                .filter(item -> renamable(item, ddl) || plan.replaces(item))
                .mapToLong(item -> item.source().tally().bytes())
                .sum();
    }

    /** Gives the UUIDs of the copies that are to be renamed, by their number in the plan. */
    Mono<Map<Integer, BsonBinary>> run(JobListener listener) {
        return Flux.range(0, plan.items().size())
                .sort(Comparator.comparingLong(
                        number -> -plan.items().get(number).source().tally().bytes()))
                .flatMap(number -> stage(number, listener).map(uuid -> Map.entry(number, uuid)), PARALLEL_COLLECTIONS)
                .collectMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    private Mono<BsonBinary> stage(int number, JobListener listener) {
        Mapping.Mapped item = plan.items().get(number);
        Namespace name =
                Reserved.staging(renamable(item, ddl) ? item.name().database() : Reserved.DATABASE, job, number);
        Mono<BsonBinary> staged;
        if (renamable(item, ddl)) {
            staged = builder.build(item, name, listener);
        } else if (!plan.replaces(item)) {
            // Nothing is destroyed to make room for it, so it is enough to know that its files are whole.
            staged = builder.readThrough(item).then(Mono.empty());
        } else {
            Mono<?> proof = item.target().kind() == Kind.VIEW
                    ? builder.buildView(item.target().named(name))
                    : builder.build(item, name, listener);
            staged = proof.then(ddl.drop(name)).then(Mono.empty());
        }
        return staged.onErrorMap(
                ServerError.class,
                error -> new ShardkitException(
                        Words.message(error)
                                .replace(name.toString(), item.name().toString()),
                        error));
    }
}

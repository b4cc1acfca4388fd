package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.FencedOptions;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.reshard.plan.Candidate;
import dev.shardkit.reshard.plan.Placement;
import dev.shardkit.reshard.plan.Rekey;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Chunks;
import dev.shardkit.transfer.Ddl;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Gives the copy the source's indexes and options, and keeps up with changes to them. Until it has the source's name the
 * copy is fenced, and has nothing that would delete a document or refuse one that the source holds.
 */
final class ShadowDefinition {
    private static final String IMAGES = "changeStreamPreAndPostImages";

    private final Cluster cluster;
    private final Job job;
    private final Ddl ddl;

    /** @param wanted what the collection is to be after the swap */
    record Aligned(Definition source, Definition wanted) {}

    ShadowDefinition(Cluster cluster, Job job) {
        this.cluster = cluster;
        this.job = job;
        this.ddl = new Ddl(cluster);
    }

    /** The source is no longer the collection that the job began with. */
    static ShardkitException sourceGone(Job job) {
        return new ShardkitException(job.name()
                + " is no longer the collection that the job began with: it was dropped, renamed, replaced or natively resharded, or, being unsharded, moved to another shard (movePrimary, moveCollection). The job cannot go on. Its copy is kept as "
                + job.name().database() + "._shardkit.shadow." + job.id() + ".*; to remove it: shardkit reshard abort "
                + Words.forShell(job.name()));
    }

    static SourceCollection source(Catalog catalog, Job job) {
        return catalog.find(job.name())
                .filter(found -> job.source().equals(found.uuid()))
                .orElseThrow(() -> sourceGone(job));
    }

    static SourceCollection copy(Catalog catalog, Shadow shadow) {
        return catalog.find(shadow.name())
                .filter(found -> shadow.uuid().equals(found.uuid()))
                .orElseThrow(() -> new ShardkitException(
                        "The copy, " + shadow.name() + ", has been dropped or renamed. Run the command again."));
    }

    /**
     * Makes an empty copy. Unique indexes are there from the start: one that was built under double-writes could meet a
     * value that is on its way from one document to another.
     */
    Mono<Shadow> create(SourceCollection source, Candidate candidate) {
        Namespace name = new Shadows(cluster, job).freshName();
        return Rekey.definition(cluster, source, job.key()).flatMap(wanted -> {
            RawBsonDocument options = Documents.without(wanted.options(), IMAGES);
            Definition bare = wanted.named(name)
                    .withSharding(null)
                    .withOptions(FencedOptions.withValidation(
                            options, FencedOptions.raising(job.name(), job.id(), options)));
            List<RawBsonDocument> early = wanted.indexes().stream()
                    .filter(index -> Documents.flag(index, "unique"))
                    .map(ShadowDefinition::harmless)
                    .toList();
            return ddl.create(bare, Tally.EMPTY)
                    .delayUntil(uuid -> ddl.createIndexes(bare, uuid, early)
                            .then(Placement.apply(cluster, name, uuid, candidate))
                            .then(new Chunks(cluster).allowMigrations(name, false))
                            .then(job.key().hashed() ? dropOthers(name, early) : Mono.empty()))
                    .flatMap(uuid -> Shadow.open(cluster, job, name, uuid));
        });
    }

    /** Builds the indexes that the copy lacks, drops those that the source has lost, and brings the options up to date. */
    Mono<Aligned> align(Shadow shadow) {
        return Mono.defer(() ->
                        Catalog.read(cluster, ReadPreference.primary(), Selection.exactly(job.name(), shadow.name())))
                .flatMap(catalog -> {
                    SourceCollection source = source(catalog, job);
                    Definition copy = copy(catalog, shadow).definition();
                    return Rekey.definition(cluster, source, job.key())
                            .delayUntil(wanted -> alignIndexes(copy, shadow.uuid(), wanted)
                                    .then(alignOptions(copy, shadow.uuid(), wanted.options())))
                            .map(wanted -> new Aligned(source.definition(), wanted));
                });
    }

    /** Whether the source's indexes and options are still those that were aligned, and the copy has every index. */
    Mono<Boolean> stillAligned(Aligned aligned, Shadow shadow) {
        return Catalog.read(cluster, ReadPreference.primary(), Selection.exactly(job.name(), shadow.name()))
                .map(catalog -> {
                    Definition now = source(catalog, job).definition();
                    return now.options().equals(aligned.source().options())
                            && Set.copyOf(now.indexes())
                                    .equals(Set.copyOf(aligned.source().indexes()))
                            && names(copy(catalog, shadow).definition().indexes())
                                    .equals(names(aligned.wanted().indexes()));
                });
    }

    private static Set<String> names(List<RawBsonDocument> indexes) {
        return indexes.stream().map(Definition::nameOf).collect(Collectors.toSet());
    }

    /** The {@code collMod} fields that set an option which the copy goes without. */
    static List<BsonDocument> withheld(Definition wanted, String option) {
        Stream<BsonDocument> ofIndexes = wanted.indexes().stream()
                .filter(index -> index.containsKey(option))
                .map(index -> doc("index", doc("name", Definition.nameOf(index), option, index.get(option))));
        return Stream.concat(
                        ofIndexes,
                        Stream.ofNullable(wanted.options().get(option)).map(value -> doc(option, value)))
                .toList();
    }

    private static RawBsonDocument harmless(RawBsonDocument index) {
        return Documents.without(index, Ddl.TTL, Ddl.PREPARE_UNIQUE);
    }

    /** An index that is in the way goes first; others last, since one of them may be all that backs the shard key. */
    private Mono<Void> alignIndexes(Definition copy, BsonBinary uuid, Definition wanted) {
        List<RawBsonDocument> specs =
                wanted.indexes().stream().map(ShadowDefinition::harmless).toList();
        List<RawBsonDocument> missing = specs.stream()
                .filter(spec -> copy.indexes().stream().noneMatch(had -> sameIndex(had, spec)))
                .toList();
        List<RawBsonDocument> extra = copy.indexes().stream()
                .filter(had -> specs.stream().noneMatch(spec -> sameIndex(had, spec)))
                .toList();
        Predicate<RawBsonDocument> inTheWay = had -> missing.stream()
                .anyMatch(spec -> Definition.nameOf(spec).equals(Definition.nameOf(had)) || sameKey(had, spec));
        return drop(copy.name(), extra.stream().filter(inTheWay))
                .then(ddl.createIndexes(copy, uuid, missing))
                .then(drop(copy.name(), extra.stream().filter(inTheWay.negate())));
    }

    private static boolean sameIndex(RawBsonDocument a, RawBsonDocument b) {
        return a.equals(b) && sameKey(a, b);
    }

    private static boolean sameKey(RawBsonDocument a, RawBsonDocument b) {
        return Documents.same(Definition.keyOf(a), Definition.keyOf(b));
    }

    private Mono<Void> dropOthers(Namespace name, List<RawBsonDocument> kept) {
        Set<String> names = names(kept);
        return Listed.indexes(cluster, name)
                .flatMap(indexes ->
                        drop(name, indexes.stream().filter(index -> !names.contains(Definition.nameOf(index)))));
    }

    private Mono<Void> drop(Namespace name, Stream<RawBsonDocument> indexes) {
        return Flux.fromIterable(indexes.filter(index -> !index.containsKey("clustered"))
                        .map(Definition::nameOf)
                        .filter(index -> !index.equals(Definition.ID_INDEX))
                        .toList())
                .concatMap(index -> ddl.dropIndex(name, index))
                .then();
    }

    private Mono<Void> alignOptions(Definition copy, BsonBinary uuid, RawBsonDocument wanted) {
        if (!fixedOptions(copy.options()).equals(fixedOptions(wanted))) {
            return Mono.error(new ShardkitException("The options of " + job.name() + " have changed to "
                    + fixedOptions(wanted).toJson()
                    + ", which its copy cannot follow. Abort the job and start it again."));
        }
        BsonDocument change = doc();
        if (!Documents.same(FencedOptions.validation(copy.options()), FencedOptions.validation(wanted))) {
            change.putAll(FencedOptions.raising(job.name(), job.id(), wanted));
        }
        if (!Objects.equals(copy.options().get(IMAGES), wanted.get(IMAGES))) {
            change.put(IMAGES, wanted.getDocument(IMAGES, doc("enabled", false)));
        }
        return change.isEmpty() ? Mono.empty() : ddl.modify(copy.name(), uuid, change);
    }

    private static RawBsonDocument fixedOptions(RawBsonDocument options) {
        return Documents.without(FencedOptions.withValidation(options, doc()), IMAGES, Ddl.TTL);
    }
}

package dev.shardkit.it;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Projections.excludeId;
import static com.mongodb.client.model.Projections.fields;
import static com.mongodb.client.model.Projections.include;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.MongoIterable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.conversions.Bson;

/** All that a database holds, read with the driver alone, so that the product is never its own judge. */
public record Dump(SortedMap<String, Collection> collections) {
    /** What the server keeps for itself. Views are compared by their definitions instead. */
    private static final Set<String> IGNORED = Set.of("system.views", "system.profile");

    /**
     * @param sharding the key and the zone ranges; empty if not sharded
     * @param documents in natural order if capped, else sorted by their bytes
     */
    public record Collection(Raw options, List<Raw> indexes, List<Raw> sharding, List<Raw> documents) {}

    public static Dump of(MongoClient client, String database) {
        return of(client, database, name -> true);
    }

    public static Dump of(MongoClient client, String database, Predicate<String> wanted) {
        SortedMap<String, Collection> collections = new TreeMap<>();
        MongoDatabase db = client.getDatabase(database);
        for (RawBsonDocument listed : db.listCollections(RawBsonDocument.class)) {
            String name = listed.getString("name").getValue();
            if (wanted.test(name) && !IGNORED.contains(name)) {
                collections.put(name, read(client, db.getCollection(name, RawBsonDocument.class), listed));
            }
        }
        return new Dump(collections);
    }

    /** What is expected of a copy on a deployment that has no shards. */
    public Dump unsharded() {
        SortedMap<String, Collection> plain = new TreeMap<>();
        collections.forEach(
                (name, it) -> plain.put(name, new Collection(it.options, it.indexes, List.of(), it.documents)));
        return new Dump(plain);
    }

    /** Fails on an empty expectation too, which a mistyped name would otherwise make pass. */
    public void assertSameAs(Dump expected) {
        assertThat(expected.collections).as("expected collections").isNotEmpty();
        assertThat(collections.keySet()).containsExactlyElementsOf(expected.collections.keySet());
        expected.collections.forEach((name, wanted) -> {
            Collection found = collections.get(name);
            assertThat(found.options).as("options of %s", name).isEqualTo(wanted.options);
            assertThat(found.indexes).as("indexes of %s", name).isEqualTo(wanted.indexes);
            assertThat(found.sharding).as("shard key and zones of %s", name).isEqualTo(wanted.sharding);
            assertThat(without(wanted.documents, found.documents))
                    .as("missing from %s", name)
                    .isEmpty();
            assertThat(without(found.documents, wanted.documents))
                    .as("extra in %s", name)
                    .isEmpty();
            assertThat(found.documents.equals(wanted.documents))
                    .as("%s is in order", name)
                    .isTrue();
        });
    }

    private static Collection read(MongoClient client, MongoCollection<RawBsonDocument> source, BsonDocument listed) {
        String type = listed.getString("type").getValue();
        BsonDocument options = listed.getDocument("options");
        boolean capped = options.getBoolean("capped", BsonBoolean.FALSE).getValue();
        List<Raw> documents = List.of();
        if (type.equals("collection")) {
            documents = capped ? inOrder(source.find()) : sorted(source.find());
        }
        return new Collection(
                new Raw(options),
                type.equals("view") ? List.of() : sorted(source.listIndexes(RawBsonDocument.class)),
                sharding(client, source.getNamespace().getFullName()),
                documents);
    }

    private static List<Raw> sharding(MongoClient client, String namespace) {
        Bson sharded = eq("_id", namespace);
        List<Raw> found = config(client, "collections", sharded, "key", "unique", "defaultCollation");
        found.addAll(config(client, "tags", eq("ns", namespace), "min", "max", "tag"));
        return found;
    }

    private static List<Raw> config(MongoClient client, String collection, Bson filter, String... wanted) {
        List<Raw> found = new ArrayList<>();
        var config = client.getDatabase("config").getCollection(collection, RawBsonDocument.class);
        for (RawBsonDocument entry : config.find(filter).projection(fields(include(wanted), excludeId()))) {
            // The order of these fields is the config server's business, and differs between versions.
            BsonDocument ordered = new BsonDocument();
            new TreeMap<>(entry).forEach(ordered::append);
            found.add(new Raw(ordered));
        }
        found.sort(Comparator.naturalOrder());
        return found;
    }

    private static List<Raw> inOrder(MongoIterable<RawBsonDocument> documents) {
        return documents.map(Raw::new).into(new ArrayList<>());
    }

    private static List<Raw> sorted(MongoIterable<RawBsonDocument> documents) {
        return inOrder(documents).stream().sorted().toList();
    }

    /** The first few of a difference of multisets. */
    private static List<Raw> without(List<Raw> all, List<Raw> taken) {
        Map<Raw, Integer> left = new HashMap<>();
        taken.forEach(document -> left.merge(document, 1, Integer::sum));
        return all.stream()
                .filter(document -> left.merge(document, -1, Integer::sum) < 0)
                .limit(5)
                .toList();
    }
}

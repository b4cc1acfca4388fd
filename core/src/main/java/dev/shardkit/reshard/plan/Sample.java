package dev.shardkit.reshard.plan;

import dev.shardkit.bson.Value;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.KeyReader;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.transfer.Size;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Documents that stand for a collection, cut down to the fields of some keys.
 *
 * @param newest the last few that were stored, on one shard or several; none where that cannot be told
 * @param whole whether these are all the documents
 */
record Sample(List<Drawn> drawn, List<Value> newest, boolean whole) {
    private static final int BISECTIONS = 12;

    /** A document, and how many documents and bytes of the collection it stands for. */
    record Drawn(Value fields, double documents, double bytes) {}

    /** A document's fields, and the size of the whole of it. */
    record Sized(Value fields, long bytes) {}

    static Sample ofAll(List<Sized> all, List<Value> newest) {
        return new Sample(
                all.stream()
                        .map(each -> new Drawn(each.fields(), 1, (double) each.bytes()))
                        .toList(),
                newest,
                true);
    }

    /**
     * The server picks a page at random and then a document in it. Where large documents lie together, their chance so
     * follows their size; where sizes are mixed, it does not. The chance is taken to be the size to some power from 0
     * to 1, and the power is the one that gives the sample the collection's own average size.
     */
    static Sample ofSome(List<Sized> some, List<Value> newest, Size collection) {
        double average = (double) collection.bytes() / Math.max(1, collection.documents());
        double low = 0;
        double high = 1;
        for (int step = 0; step < BISECTIONS; step++) {
            double middle = (low + high) / 2;
            if (sum(some, 1 - middle) / sum(some, -middle) > average) {
                low = middle;
            } else {
                high = middle;
            }
        }
        double power = low;
        double documents = collection.documents() / sum(some, -power);
        double bytes = collection.bytes() / sum(some, 1 - power);
        return new Sample(
                some.stream()
                        .map(each ->
                                new Drawn(each.fields(), documents * size(each, -power), bytes * size(each, 1 - power)))
                        .toList(),
                newest,
                false);
    }

    private static double sum(List<Sized> documents, double power) {
        return documents.stream().mapToDouble(each -> size(each, power)).sum();
    }

    private static double size(Sized document, double power) {
        return Math.pow((double) document.bytes(), power);
    }

    /** The documents that have one value of a key. {@code first} is one of them. */
    record Group(Key key, Value first, int drawn, double documents, double bytes) {
        private Group plus(Group other) {
            return new Group(key, first, drawn + other.drawn, documents + other.documents, bytes + other.bytes);
        }
    }

    /** In the key's order, and without the documents that have an array in it. */
    List<Group> groups(ShardKey key) {
        KeyReader reader = new KeyReader(key);
        Map<Key, Group> groups = new TreeMap<>();
        for (Drawn each : drawn) {
            Key value = reader.read(each.fields());
            if (value != null) {
                groups.merge(value, new Group(value, each.fields(), 1, each.documents(), each.bytes()), Group::plus);
            }
        }
        return List.copyOf(groups.values());
    }
}

package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code verify --against} names each kind of difference, and nothing that is the same. */
class DifferencesIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @ParameterizedTest
    @ValueSource(strings = {"direct", "mongos"})
    void namesEachDifference(String route) {
        Db db = scratch.database(Clusters.twoShards());
        db.shard("changed", "{_id: 'hashed'}");
        db.create("order", "capped: true, size: 4096");
        db.create("view", "viewOn: 'same', pipeline: [{$sort: {a: 1, b: 1}}]");
        for (String name : List.of(
                "same", "changed", "retyped", "fewer", "more", "indexes", "option", "key", "gone", "kind", "order")) {
            db.insert(name, 20, i -> "{_id: " + i + ", n: 1}");
        }
        db.index("indexes", "{key: {a: 1}, name: 'lost'}", "{key: {b: 1}, name: 'altered'}");
        Repo repo = scratch.backup(db);
        repo.verify(db, "--route", route).succeeded();

        db.run("{update: 'changed', updates: [{q: {_id: 7}, u: {n: 2}}]}");
        db.run("{update: 'retyped', updates: [{q: {_id: 8}, u: {n: 1.0}}]}");
        db.run("{delete: 'fewer', deletes: [{q: {_id: 9}, limit: 1}]}");
        db.insert("more", "{_id: 'new'}");
        db.run("{dropIndexes: 'indexes', index: 'lost'}");
        db.run("{collMod: 'indexes', index: {name: 'altered', hidden: true}}");
        db.index("indexes", "{key: {c: 1}, name: 'added'}");
        db.run("{collMod: 'option', validationLevel: 'off'}");
        db.run("{collMod: 'view', viewOn: 'same', pipeline: [{$sort: {b: 1, a: 1}}]}");
        db.shard("key", "{_id: 1}");
        Stream.of("gone", "kind", "order").forEach(name -> db.run("{drop: '%s'}", name));
        db.create("kind", "viewOn: 'same', pipeline: []");
        db.create("order", "capped: true, size: 4096");
        db.insert("order", 20, i -> "{_id: " + (19 - i) + ", n: 1}");
        db.insert("extra", "{_id: 1}");

        Cli.Result result = repo.verify(db, "--route", route, "--json");

        result.failed(
                db.ns("changed has other documents than the backup, among them: _id 7 has changed"),
                db.ns("retyped has other documents than the backup, among them: _id 8 has changed"),
                db.ns("fewer has 19 documents and the backup 20 documents, among them: _id 9 is missing"),
                db.ns(
                        "more has 21 documents and the backup 20 documents, among them: _id \"new\" is not in the backup"),
                db.ns("indexes: index lost is missing"),
                db.ns("indexes: index altered is "),
                db.ns("indexes: index added is not in the backup"),
                db.ns("option: option validationLevel is not in the backup"),
                db.ns("view: option pipeline is "),
                db.ns("key: sharding: the key is not in the backup"),
                db.ns("gone is missing"),
                db.ns("kind: it is a view instead of a collection"),
                db.ns("order has its documents in another order"),
                db.ns("extra is not in the backup"));
        assertThat(result.json().getArray("problems"))
                .isNotEmpty()
                .noneMatch(problem -> problem.asString().getValue().startsWith(db.ns("same")));
    }
}

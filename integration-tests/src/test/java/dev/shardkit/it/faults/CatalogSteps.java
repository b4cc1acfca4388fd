package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.shardInTwo;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cluster.TestCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A cycle of DDL with writes in between, which ends with the catalog that it began with. */
final class CatalogSteps implements Lane.Steps {
    static final String DATABASE = "lane_ddl";

    private final Db db;
    private final List<IntConsumer> cycle = new ArrayList<>();

    CatalogSteps(TestCluster cluster) {
        db = new Db(cluster, DATABASE);
        boolean sharded = !cluster.shardNames().isEmpty();
        if (sharded) {
            shardInTwo(cluster.client(), db.ns("spread"), 10);
        }
        for (String name : List.of("spread", "kept", "replaced")) {
            db.insert(name, 20, id -> "{_id: %d, n: %1$d}".formatted(id));
        }
        add("{create: 'fresh', validator: {n: {$type: 'int'}}}", write("fresh"), write("kept"));
        add("{createIndexes: 'kept', indexes: [{key: {n: 1}, name: 'n'}]}");
        if (sharded) {
            cycle.add(number -> db.admin().run("{movePrimary: '%s', to: 'shard%d'}", DATABASE, odd(number) ? 0 : 1));
            add(write("kept"), write("spread"));
            cycle.add(number -> db.admin()
                    .run(
                            "{reshardCollection: '%s', key: %s, numInitialChunks: 2}",
                            db.ns("spread"), odd(number) ? "{_id: 1}" : "{n: 1, _id: 1}"));
            add(write("spread"));
            cycle.add(number -> db.shard("fresh", "{_id: 1}"));
        }
        // Out of the selection and back: the same name and UUID, with a write that went by under another.
        rename(db.ns("kept"), db.ns(Workload.LEFT_OUT));
        add(write(Workload.LEFT_OUT));
        rename(db.ns(Workload.LEFT_OUT), db.ns("kept"));
        rename(db.ns("fresh"), db.ns("replaced"));
        add("{create: 'view', viewOn: 'kept'}", write("replaced"), "{dropIndexes: 'kept', index: 'n'}");
        add("{drop: 'replaced'}", "{create: 'replaced'}", write("replaced"), "{drop: 'view'}");
    }

    int length() {
        return cycle.size();
    }

    @Override
    public void take(int number) {
        cycle.get(number % length()).accept(number);
    }

    @Override
    public Supplier<Dump> state() {
        Dump dump = Dump.of(db.cluster().client(), DATABASE, name -> !name.equals(Workload.LEFT_OUT));
        return () -> dump;
    }

    private boolean odd(int number) {
        return number / length() % 2 == 1;
    }

    private void add(String... commands) {
        Stream.of(commands).forEach(command -> cycle.add(number -> db.run(command, 100 + number)));
    }

    private void rename(String from, String to) {
        cycle.add(number -> db.admin().run("{renameCollection: '%s', to: '%s', dropTarget: true}", from, to));
    }

    private static String write(String collection) {
        return "{insert: '" + collection + "', documents: [{_id: %d, n: %1$d}]}";
    }
}

package dev.shardkit.history;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.catalog.Stored;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** Picks out the drops and renames that users made from those that the servers and our own jobs make. */
final class Removals {
    /** {@code dropDatabase} drops the collections one by one first. Drops that are no further apart count as part of it. */
    private static final long RUN_SECONDS = 10;

    private final Lineage lineage;
    private final String source;
    private final ChangesRequest request;
    private final List<Incident> found = new ArrayList<>();

    /** By database, its latest drops with no other event between them. */
    private final Map<String, Run> runs = new HashMap<>();

    private record Run(BsonTimestamp first, BsonTimestamp last, boolean ofDatabase) {}

    private Removals(Timeline line, ChangesRequest request) {
        this.lineage = new Lineage(line.first());
        this.source = line.last().origin().hosts();
        this.request = request;
    }

    static Flux<Incident> in(Timeline line, ChangesRequest request) {
        return line.catalog(request.until().time())
                .collect(() -> new Removals(line, request), Removals::accept)
                .flatMapIterable(removals -> removals.found);
    }

    private void accept(Change change) {
        Namespace stored = change.namespace();
        Namespace name = Stored.userName(stored);
        Run run = runs.remove(name.database());
        boolean goesOn = run != null && Times.seconds(change.time()) - Times.seconds(run.last()) <= RUN_SECONDS;
        BsonTimestamp first = run != null && goesOn ? run.first() : change.time();
        switch (change.type()) {
            case "drop" -> {
                if (!stored.equals(name)) {
                    // The view of a time series goes first, and is not what matters.
                    found.removeIf(view -> run != null
                            && view.time().equals(run.last())
                            && view.name().equals(name.toString()));
                }
                if (!lineage.isFalseDrop(change)) {
                    runs.put(name.database(), new Run(first, change.time(), false));
                    if (!Stored.holdsViews(stored) && wanted(name)) {
                        add(Incident.Type.DROP, name.toString(), change.time(), change, null);
                    }
                }
            }
            case "dropDatabase" -> {
                runs.put(name.database(), new Run(first, change.time(), true));
                // Every shard reports it.
                if ((run == null || !run.ofDatabase())
                        && request.selection()
                                .databases()
                                .map(names -> names.contains(name.database()))
                                .orElse(true)) {
                    add(Incident.Type.DROP_DATABASE, name.database(), first, change, null);
                }
            }
            case "rename" -> {
                Namespace to = Stored.userName(change.renamedTo());
                boolean replaces = change.description().containsKey("dropTarget");
                if (Reserved.shadowJob(name).isEmpty() && (wanted(name) || wanted(to))) {
                    add(
                            replaces ? Incident.Type.REPLACE : Incident.Type.RENAME,
                            name.toString(),
                            change.time(),
                            change,
                            to.toString());
                }
            }
            default -> {}
        }
        lineage.apply(change);
    }

    private boolean wanted(Namespace name) {
        return request.selection().matches(name) && !Reserved.contains(name) && !Lineage.isTemporary(name);
    }

    private void add(Incident.Type type, String name, BsonTimestamp first, Change last, @Nullable String to) {
        if (!Times.before(last.time(), request.since().time())) {
            found.add(new Incident(type, source, name, first, last.time(), Times.previous(first), to, 0));
        }
    }
}

package dev.shardkit.verify;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.State;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.restore.Accounts;
import dev.shardkit.restore.Mapping;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Scan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Sets a deployment, read at one snapshot, against what a restore of the backup would make of it. */
final class Comparison {
    private final State state;
    private final Repository repository;
    private final StoredBackup backup;
    private final Cluster cluster;
    private final VerifyRequest request;
    private final JobListener listener;

    Comparison(Repository repository, State state, Cluster cluster, VerifyRequest request, JobListener listener) {
        this.state = state;
        this.repository = repository;
        this.backup = state.backup();
        this.cluster = cluster;
        this.request = request;
        this.listener = listener;
    }

    Mono<List<String>> differences() {
        Mapping mapping = request.mapping();
        Map<Namespace, Mapping.Mapped> expected = new TreeMap<>();
        mapping.apply(backup, cluster.topology()).forEach(item -> expected.put(item.name(), item));
        Selection narrowest =
                mapping.selection().includes().isEmpty() ? backup.manifest().selection() : mapping.selection();
        return Scan.using(
                        cluster,
                        mapping.renames().isEmpty() ? narrowest : Selection.ALL,
                        request.reading(),
                        listener,
                        scan -> compare(scan, expected).collectSortedList())
                .flatMapIterable(Function.identity())
                .concatWith(accounts())
                .collectList();
    }

    private Flux<String> compare(Scan scan, Map<Namespace, Mapping.Mapped> expected) {
        List<String> problems = new ArrayList<>();
        List<SourceCollection> comparable = new ArrayList<>();
        expected.keySet().stream()
                .filter(name -> !scan.catalog().present().contains(name))
                .forEach(name -> problems.add(name + " is missing."));
        for (SourceCollection found : scan.catalog().collections()) {
            Mapping.Mapped item = expected.get(found.name());
            if (item != null) {
                DefinitionDiff.between(item.target(), found.definition().portable())
                        .forEach(difference -> problems.add(found.name() + ": " + difference + "."));
                if (item.target().kind() == found.definition().kind()) {
                    comparable.add(found);
                }
            } else if (found.definition().kind() != Kind.ACCOUNTS && shouldBeInBackup(found.name())) {
                problems.add(found.name() + " is not in the backup.");
            }
        }
        listener.phase("Comparing", scan.estimatedBytes(comparable));
        return scan.read(
                        comparable,
                        (collection, batches) -> batches.map(Tally::of).reduce(Tally::plus))
                .flatMapIterable(Function.identity())
                .concatMap(scanned -> documents(
                        scan, requireNonNull(expected.get(scanned.collection().name())), scanned))
                .concatWith(Flux.fromIterable(problems));
    }

    /** With renaming, the backup says nothing about what else the deployment may hold. */
    private boolean shouldBeInBackup(Namespace name) {
        return request.mapping().renames().isEmpty()
                && request.mapping().selection().matches(name)
                && backup.manifest().selection().matches(name);
    }

    private Mono<String> documents(Scan scan, Mapping.Mapped item, Scan.Scanned<Tally> scanned) {
        Tally wanted = item.source().tally();
        Tally found = scanned.ranges().stream().reduce(Tally.EMPTY, Tally::plus);
        DocumentDiff diff = new DocumentDiff(state.read(item.source()), scan, scanned.collection());
        if (found.equals(wanted)) {
            return item.target().capped()
                    ? diff.sameOrder()
                            .filter(same -> !same)
                            .map(differs -> item.name() + " has its documents in another order.")
                    : Mono.empty();
        }
        listener.phase("Finding what differs in " + item.name(), 0);
        String summary = item.name() + " has "
                + (found.documents() == wanted.documents()
                        ? "other documents than the backup"
                        : Words.count(found.documents(), "document") + " and the backup "
                                + Words.count(wanted.documents(), "document"));
        return diff.examples()
                // The verdict stands even if the snapshot is gone before the examples are found.
                .onErrorReturn(ServerError.class, List.of())
                .map(examples -> summary
                        + (examples.isEmpty() ? "" : ", among them: " + String.join("; ", examples))
                        + (item.target().expires() ? ". It expires documents (TTL), which may be why." : "."));
    }

    private Flux<String> accounts() {
        return Accounts.compare(repository, backup, cluster, request.mapping())
                .doOnNext(accounts -> accounts.notices().forEach(listener::notice))
                .flatMapMany(accounts -> Flux.concat(
                        Flux.fromIterable(accounts.missing()).map(account -> "The " + account + " is missing."),
                        Flux.fromIterable(accounts.different())
                                .map(account -> "The " + account + " is defined differently.")));
    }
}

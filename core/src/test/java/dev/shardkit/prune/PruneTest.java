package dev.shardkit.prune;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.prune.Shelf.MINUTE;
import static dev.shardkit.prune.Shelf.SHOP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Route;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Chain;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.MemoryStore.Wire;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

class PruneTest {
    private static final Retention LAST = Retention.ofLast(1);
    private static final String CRASHED = "20200101T000000Z-0badf00d";

    private final Shelf shelf = new Shelf();

    @Test
    void eachClusterAndSelectionIsCountedByItself() {
        shelf.full(1);
        Manifest narrow = shelf.full(2, SHOP, Selection.including("shop"));
        Manifest other = shelf.full(3, Shelf.origin("crm"), Selection.ALL);
        shelf.full(4);
        Manifest newest = shelf.full(5);

        shelf.prune(LAST);

        assertThat(shelf.backups()).containsExactly(narrow, other, newest);
        shelf.assertTidy();
    }

    @Test
    void aRemovedBackupsSegmentsStayJustAsLongAsAnotherNamesThem() {
        Manifest full = shelf.full(1);
        Manifest first = shelf.incremental(2, full, 0);

        assertThat(shelf.prune(LAST).sharedBytes()).isPositive();
        assertThat(shelf.store().names("data/" + full.id())).hasSize(2);
        shelf.assertTidy();

        shelf.incremental(3, first, 1);
        shelf.prune(LAST);
        assertThat(shelf.store().names("data/" + full.id())).hasSize(1);
        shelf.assertTidy();

        shelf.full(4);
        assertThat(shelf.prune(LAST).sharedBytes()).isZero();
        assertThat(shelf.store().names("")).hasSize(5);
    }

    @Test
    void randomChainsStayWholeAndLeaveNothingOverAndADryRunForetellsIt() {
        for (int seed = 0; seed < 10; seed++) {
            Random random = new Random(seed);
            Shelf chains = new Shelf();
            Manifest latest = chains.full(0);
            for (int step = 1; step < 25; step++) {
                latest = random.nextInt(6) == 0
                        ? chains.full(step * 9)
                        : chains.incremental(step * 9, latest, random.nextInt(3));
                if (random.nextInt(5) == 0) {
                    Retention rules =
                            new Retention(1 + random.nextInt(3), random.nextInt(4), 0, 0, null, ZoneOffset.UTC);
                    PruneResult foretold = chains.dryRun(rules);
                    long manifests = chains.store().bytes("backups/");
                    long before = chains.store().bytes("");

                    PruneResult result = chains.prune(rules);

                    assertThat(result)
                            .usingRecursiveComparison()
                            .ignoringFields("dryRun")
                            .isEqualTo(foretold);
                    assertThat(result.freedBytes())
                            .isEqualTo(before
                                    - chains.store().bytes("")
                                    - manifests
                                    + chains.store().bytes("backups/"));
                    assertThat(chains.backups()).isEqualTo(result.kept());
                    chains.assertTidy();
                }
            }
        }
    }

    @Test
    void aNamedBackupGoesAloneButNotTheLastOfItsSeries() {
        Manifest full = shelf.full(1);
        Manifest middle = shelf.incremental(2, full, 0);
        Manifest last = shelf.incremental(3, middle, 0);
        Manifest other = shelf.full(4, Shelf.origin("crm"), Selection.ALL);

        assertThat(shelf.prune(middle.id()).removed()).containsExactly(middle);
        assertThat(shelf.prune(middle.id()).removed()).isEmpty();
        shelf.assertTidy();
        shelf.prune(last.id());

        assertThatThrownBy(() -> shelf.prune(full.id())).hasMessageContaining("the only backup");
        assertThatThrownBy(() -> shelf.prune("2")).hasMessageContaining("fits several");
        assertThatThrownBy(() -> shelf.prune("latest")).hasMessageContaining("has no backup");
        assertThat(shelf.backups()).containsExactly(full, other);
        shelf.assertTidy();
    }

    @Test
    void nothingGoesInFavourOfAnOlderBackupThatLacksAFile() {
        Manifest first = shelf.full(1);
        Manifest broken = shelf.full(2);
        Manifest last = shelf.full(3);
        shelf.store().remove(segmentOf(broken));
        Retention two = new Retention(2, 0, 0, 0, null, ZoneOffset.UTC);

        assertThatThrownBy(() -> shelf.prune(two)).hasMessageContainingAll(broken.id(), "is not whole");

        shelf.prune(broken.id());
        shelf.prune(two);
        assertThat(shelf.backups()).containsExactly(first, last);
    }

    @Test
    void nothingGoesInFavourOfABackupThatLacksAFile() {
        Manifest old = shelf.full(1);
        Manifest broken = shelf.full(2);
        shelf.store().remove(segmentOf(broken));

        assertThatThrownBy(() -> shelf.prune(LAST)).hasMessageContainingAll(broken.id(), "is not whole");
        assertThatThrownBy(() -> shelf.prune(old.id())).hasMessageContaining("no other whole backup");

        shelf.prune(broken.id());
        assertThat(shelf.backups()).containsExactly(old);
    }

    @Test
    void aBackupFromTheFutureDisplacesNone() {
        Manifest today = shelf.full(1);
        Manifest future = shelf.full(24 * 365 * 70);

        assertThat(shelf.prune(LAST).kept()).containsExactly(today, future);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lost", "damaged", "no contents"})
    void aBackupThatCannotBeReadMayNeedAnythingUntilItIsGivenUp(String how) {
        Manifest full = shelf.full(1);
        Manifest child = shelf.incremental(2, full, 0);
        Manifest newest = shelf.full(3);
        String shared = segmentOf(full);
        switch (how) {
            case "lost" -> shelf.store().remove("backups/" + child.id());
            case "damaged" -> shelf.store().put("backups/" + child.id(), (byte) 1);
            default -> shelf.store().remove(child.contents().name());
        }
        List<String> before = shelf.store().names("");

        assertThatThrownBy(() -> shelf.prune(LAST)).hasMessageContaining("shardkit prune " + child.id());
        assertThat(shelf.store().names("")).isEqualTo(before);

        shelf.prune(full.id());
        assertThat(shelf.store().names("")).contains(shared, segmentOf(child));
        assertThat(shelf.open(Repository::list).unreadable()).containsOnlyKeys(child.id());

        assertThat(shelf.prune(child.id()).removedUnreadable()).containsExactly(child.id());
        assertThat(shelf.backups()).containsExactly(newest);
        shelf.assertTidy();
    }

    @Test
    void theOnlyBackupStaysEvenIfItCannotBeRead() {
        Manifest only = shelf.full(1);
        shelf.store().remove("backups/" + only.id());

        assertThatThrownBy(() -> shelf.prune(only.id())).hasMessageContaining("the only backup");
    }

    @Test
    void sweepsUpAfterCrashedJobs() {
        Manifest backup = shelf.full(1);
        Paused.before("write backups/.*", wire -> shelf.incremental(2, backup, 0, wire));
        Paused.before("delete .*", wire -> hold(backup, wire));
        shelf.store().lapseLocks(MINUTE);
        Stream.of(
                        "data/%s/0123456789abcdef",
                        "locks/.%s.0badf00d.partial",
                        "backups/.%s.0badf00d.partial",
                        "removed/.%s.0badf00d.partial",
                        "locks/%s.revoked",
                        "changes/20200102T000000Z-0badf00d/.head.0badf00d.partial")
                .forEach(name -> shelf.store().put(name.replace("%s", CRASHED), (byte) 1));
        PruneResult foretold = shelf.dryRun(LAST);

        PruneResult result = shelf.prune(LAST);

        assertThat(result.swept()).hasSize(3).contains(CRASHED).isEqualTo(foretold.swept());
        assertThat(result.freedBytes()).isPositive().isEqualTo(foretold.freedBytes());
        shelf.assertTidy();
    }

    @Test
    void leavesWhatOthersHavePutThere() {
        Manifest old = shelf.full(1);
        shelf.full(2);
        List<String> foreign = List.of("notes/a", "data/notes/a", "data/" + old.id() + "/@eaDir/a", "locks/README");
        foreign.forEach(name -> shelf.store().put(name));

        assertThat(shelf.prune(LAST).removed()).containsExactly(old);
        assertThat(shelf.prune(LAST).swept()).isEmpty();
        assertThat(shelf.store().names("")).containsAll(foreign);
    }

    @Test
    void aBackupThatItsWriterMayStillTakeBackDisplacesNone() {
        Manifest old = shelf.full(1);
        Manifest parent = shelf.full(2);
        Paused<Manifest> writer = Paused.before("delete locks/.*", wire -> shelf.incremental(3, parent, 0, wire));

        PruneResult result = shelf.prune(LAST);

        assertThat(result.removed()).containsExactly(old);
        assertThat(reasons(result, parent)).containsExactly(Reason.Rule.LAST, Reason.Rule.PARENT);
        assertThat(reasons(result, writer.finish().orElseThrow())).containsExactly(Reason.Rule.WRITING);
    }

    @Test
    void anInterruptedBackupKeepsItsParentForADayAndHandsItToTheRerun() {
        Manifest parent = shelf.full(1);
        Paused.before(
                "delete .*",
                wire -> write(
                        wire,
                        writer -> writer.buildOn(parent)
                                .then(Shelf.segment(writer))
                                .flatMap(segment ->
                                        writer.unfinished().save(List.of(doc("subject", 1), segment.toBson())))));
        shelf.full(2);
        shelf.store().lapseLocks(Duration.ofHours(23));

        assertThat(reasons(shelf.prune(LAST), parent)).containsExactly(Reason.Rule.PARENT);
        assertThatThrownBy(() -> shelf.prune(parent.id())).hasMessageContaining("builds on it");

        Paused.before(
                "write data/.*/contents",
                wire -> write(
                        wire,
                        writer -> writer.unfinished()
                                .takeOver(first -> Mono.just(true), JobListener.SILENT)
                                .flatMap(found -> writer.commit(
                                        SHOP, Selection.ALL, null, Route.AUTO, Chain.NONE, List.of(), List.of()))));
        assertThat(shelf.store().names("locks/")).hasSize(1);
        assertThat(reasons(shelf.prune(LAST), parent)).containsExactly(Reason.Rule.PARENT);

        shelf.store().lapseLocks(Duration.ofHours(25));
        assertThat(shelf.prune(LAST).removed()).containsExactly(parent);
        shelf.assertTidy();
    }

    @Test
    void aBackupStaysWhileItIsRead() {
        Manifest old = shelf.full(1);
        shelf.full(2);
        Paused<PointInTime> reader = Paused.before("delete .*", wire -> hold(old, wire));

        assertThat(reasons(shelf.prune(LAST), old)).containsExactly(Reason.Rule.READING);
        assertThatThrownBy(() -> shelf.prune(old.id())).hasMessageContaining("reading it");

        reader.finish();
        assertThat(shelf.prune(LAST).removed()).containsExactly(old);
    }

    @Test
    void aReaderNeedsNoLock() {
        Manifest backup = shelf.full(1);
        Wire readOnly = (verb, name, operation) ->
                verb.matches("write|delete") ? Mono.error(new ShardkitException("Read-only.")) : operation;

        assertThat(hold(backup, readOnly).block().backup().manifest()).isEqualTo(backup);
    }

    @Test
    void aLockThatCannotBeReadMayNameAnything() {
        shelf.full(1);
        shelf.full(2);
        shelf.store().put("locks/" + CRASHED + ".hold", (byte) 1);

        assertThatThrownBy(() -> shelf.prune(LAST)).hasMessageContainingAll(CRASHED, "If none is, delete it");
        assertThat(shelf.backups()).hasSize(2);
    }

    private Mono<PointInTime> hold(Manifest backup, Wire wire) {
        return Repository.using(
                shelf.store().location(wire),
                repository -> PointInTime.find(repository, backup.id(), null, Selection.ALL));
    }

    private <T> Mono<T> write(Wire wire, Function<BackupWriter, Mono<T>> work) {
        return Repository.using(shelf.store().location(wire), repository -> repository.write(JobListener.SILENT, work));
    }

    private String segmentOf(Manifest backup) {
        return shelf.store().names("data/" + backup.id()).stream()
                .filter(name -> !name.endsWith("contents"))
                .findFirst()
                .orElseThrow();
    }

    static List<Reason.Rule> reasons(PruneResult result, Manifest backup) {
        return result.backups().stream()
                .filter(verdict -> verdict.backup().equals(backup))
                .flatMap(verdict -> verdict.reasons().stream())
                .map(Reason::rule)
                .toList();
    }
}

package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Making and opening an encrypted repository in a folder. */
class EncryptedRepositoryTest {
    private static final KeyCost CHEAP = new KeyCost(KeyCost.LEAST_MIB, KeyCost.LEAST_PASSES);
    private static final Passphrase FIRST = Passphrase.of("first");
    private static final Passphrase SECOND = Passphrase.of("second");
    private static final String SEGMENT = "data/A/0123456789abcdef";

    @TempDir
    Path folder;

    @Test
    void anObjectOpensOnlyUnderItsOwnName() throws IOException {
        Storage storage = make(FIRST).block();
        write(storage, SEGMENT, "documents");
        write(storage, "data/A/contents", "collections");
        Files.createDirectory(folder.resolve("data/B"));

        for (String[] swap : new String[][] {
            {SEGMENT, "data/A/fedcba9876543210"}, {"data/A/contents", "data/B/contents"}, {SEGMENT, "data/A/contents"}
        }) {
            Files.copy(folder.resolve(swap[0]), folder.resolve(swap[1]), REPLACE_EXISTING);
            assertThatThrownBy(() -> read(storage, swap[1]))
                    .isInstanceOf(ShardkitException.class)
                    .hasMessageContainingAll(folder.resolve(swap[1]).toString(), "fails authentication");
        }
    }

    @Test
    void aResumedBackupLinksItsSegmentsAndAnyOtherCopyIsSealedAnew() throws IOException {
        Storage storage = make(FIRST).block();
        write(storage, SEGMENT, "documents");

        for (String copy : List.of("data/B/0123456789abcdef", "data/B/other")) {
            storage.copy(SEGMENT, copy).block();
            assertThat(read(storage, copy)).isEqualTo("documents");
            assertThat(storage.size(copy).block()).isEqualTo(9);
            assertThat(Files.isSameFile(folder.resolve(SEGMENT), folder.resolve(copy)))
                    .isEqualTo(copy.endsWith("def"));
        }
    }

    @Test
    void ofTwoMakersWithOnePassphraseBothUseTheFirstOnesKey() throws IOException {
        Mono<Entrance.Entered> late = entrance(FIRST).prepare(CHEAP).block();
        assertThat(folder).isEmptyDirectory();
        write(make(FIRST).block(), "backups/early", "early");
        write(late.block().objects(), "backups/late", "late");

        Storage reopened = entrance(FIRST).open().block();
        assertThat(read(reopened, "backups/early") + read(reopened, "backups/late"))
                .isEqualTo("earlylate");
        assertThat(names("keys")).hasSize(1);
        assertThat(names("")).containsExactly("backups", "keys", "shardkit.json");
    }

    @Test
    void aLateMakerWithAnotherPassphraseOrNoneIsTurnedAway() throws IOException {
        Mono<Entrance.Entered> other = entrance(SECOND).prepare(CHEAP).block();
        Mono<Entrance.Entered> plain = entrance(null).prepare(CHEAP).block();
        write(make(FIRST).block(), "backups/early", "early");

        assertThatThrownBy(other::block).hasMessageContaining("Wrong passphrase");
        assertThatThrownBy(plain::block).hasMessageContaining("no passphrase was given");
        assertThat(read(entrance(FIRST).open().block(), "backups/early")).isEqualTo("early");
        assertThat(names("keys")).hasSize(1);
    }

    @Test
    void makersAtOnceInAFolderShareOneKey() {
        List<Mono<Entrance.Entered>> makers = Stream.generate(
                        () -> entrance(FIRST).prepare(CHEAP).block())
                .limit(4)
                .toList();

        List<Entrance.Entered> made = Flux.merge(makers).collectList().block();

        write(entrance(FIRST).open().block(), "backups/one", "one");
        assertThat(made)
                .hasSize(4)
                .allMatch(each -> read(each.objects(), "backups/one").equals("one"));
    }

    @Test
    void aMakerThatWasKilledIsFinishedOrIgnored() throws IOException {
        write(make(SECOND).block(), "backups/one", "one");
        String key = Marker.find(storage(), false).block().key();
        Path aside = Files.move(folder.resolve("backups"), folder.resolve(".aside"));
        Files.delete(folder.resolve("shardkit.json"));
        Files.createFile(folder.resolve("claim-2-" + key));

        assertThatThrownBy(() -> make(FIRST).block()).hasMessageContaining("Wrong passphrase");
        Files.move(aside, folder.resolve("backups"));
        assertThat(read(entrance(SECOND).open().block(), "backups/one")).isEqualTo("one");

        MasterKey loser = MasterKey.random();
        new Keyring(storage(), loser.id()).store(loser.wrap(FIRST, CHEAP)).block();
        assertThatThrownBy(() -> entrance(FIRST).open().block()).hasMessageContaining("Wrong passphrase");
    }

    @Test
    void aLostMarkerNeverLeadsToANewKey() throws IOException {
        Storage storage = make(FIRST).block();
        write(storage, SEGMENT, "documents");
        write(storage, "backups/A", "manifest");
        Files.delete(folder.resolve("shardkit.json"));

        assertThatThrownBy(() -> make(FIRST).block()).hasMessageContaining("shardkit.json is missing");
    }

    @Test
    void somebodysOwnKeysAreNoEmptyFolder() throws IOException {
        Files.createFile(Files.createDirectory(folder.resolve("keys")).resolve("id_rsa"));

        assertThatThrownBy(() -> make(FIRST).block()).hasMessageContaining("not a shardkit repository: it holds keys");
    }

    @Test
    void aDamagedSlotIsNeverTakenForAWrongPassphrase() throws IOException {
        make(FIRST).block();
        Path slot = folder.resolve("keys").resolve(names("keys").get(0));
        byte[] whole = Files.readAllBytes(slot);

        for (int at = 0; at < whole.length - 1; at++) {
            byte[] changed = whole.clone();
            changed[at] ^= 1;
            Files.write(slot, changed);
            assertThatThrownBy(() -> entrance(FIRST).open().block())
                    .isInstanceOf(ShardkitException.class)
                    .hasMessageContaining(slot + " is damaged");
        }
        Files.delete(slot);
        assertThatThrownBy(() -> make(FIRST).block()).hasMessageContaining("no usable copy of the key");
    }

    @Test
    void anInterruptedRemovalIsFinishedByARerunAndMeanwhileCountsAsDone() throws IOException {
        make(FIRST).block();
        String first = names("keys").get(0);
        String second =
                Passphrases.add(at(FIRST), SECOND, CHEAP).block().entry().id();
        Path mark = Files.createFile(folder.resolve("keys/" + second + ".removing-00000000"));
        Files.createFile(folder.resolve("keys/.0123456789ab.00000000.partial"));

        assertThatThrownBy(() -> Passphrases.remove(at(SECOND), first).block())
                .hasMessageContaining("is being removed itself");
        Passphrases.remove(at(FIRST), second).block();
        assertThat(names("keys")).containsExactly(first);

        Files.createFile(mark);
        Passphrases.remove(at(FIRST), second).block();
        assertThat(names("keys")).containsExactly(first);
    }

    private Location at(Passphrase passphrase) {
        return Location.of(folder.toString()).withPassphrase(passphrase);
    }

    private Storage storage() {
        return new CheckedStorage(new FolderStorage(folder));
    }

    private Entrance entrance(Passphrase passphrase) {
        return new Entrance(storage(), passphrase);
    }

    private Mono<Storage> make(Passphrase passphrase) {
        return entrance(passphrase).prepare(CHEAP).flatMap(rest -> rest).map(Entrance.Entered::objects);
    }

    private List<String> names(String under) throws IOException {
        try (Stream<Path> paths = Files.list(folder.resolve(under))) {
            return paths.map(path -> path.getFileName().toString()).sorted().toList();
        }
    }

    private static void write(Storage storage, String name, String text) {
        storage.write(name, Flux.just(UTF_8.encode(text))).block();
    }

    private static String read(Storage storage, String name) {
        return new String(SealerTest.joined(storage.read(name)), UTF_8);
    }
}

package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.cluster.Clusters;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which collections a job takes, and under which names. */
class SelectionIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db source = scratch.database(Clusters.replicaSet());
    private final Db target = scratch.namesake(source, Clusters.standalone());

    @BeforeEach
    void fill() {
        Stream.of("orders", "log.2023", "log.2024", "a*b", "aXb")
                .forEach(name -> source.insert(name, "{_id: '" + name + "'}"));
    }

    @Test
    void patternsChooseWhatIsBackedUpAndWhatIsRestored() {
        Repo repo = scratch.backup(source, "--exclude", source.ns("*23"));
        assertThat(repo.segments()).containsOnlyKeys("orders", "log.2024", "a*b", "aXb");
        List<String> chosen =
                List.of("--include", source.ns("log.*"), "--include", source.ns("a*"), "--exclude", source.ns("a\\*b"));

        repo.restore(target, chosen).succeeded();

        assertThat(target.names()).containsExactly("aXb", "log.2024");
        repo.verify(target, chosen).succeeded();
        repo.verify(target).failed(source.ns("orders") + " is missing");
    }

    @Test
    void whatMatchesNothingFailsAndSaysWhatIsThere() {
        Repo repo = scratch.repository();
        repo.backup(source, "--include", "absent").failed("'absent' matches nothing");
        repo.backup(source, "--include", source.ns("ordres")).failed("matches nothing", source.ns("orders"));
        repo.backup(source, "--exclude", "*").failed("leaves nothing");
        assertThat(repo.run("list", "--json").succeeded().json().getArray("backups"))
                .isEmpty();

        repo.backup(source, "--exclude", "absent").succeeded().said("--exclude 'absent' matches nothing");
        for (String option :
                List.of("--include=absent", "--exclude=absent", "--rename=absent=b", "--shard-key=absent=k")) {
            repo.restore(target, option).failed("'absent' matches nothing", source.ns("orders"));
        }
        assertThat(target.names()).isEmpty();
    }

    @Test
    void aRenamedDatabaseIsEqual() {
        source.create("series", "timeseries: {timeField: 'at'}");
        source.insert("series", DataCases.measurement(1, 1));
        source.create("view", "viewOn: 'series', pipeline: []");
        Db copy = scratch.database(source.cluster());
        Repo repo = scratch.backup(source);
        String rename = "--rename=" + source.name() + "=" + copy.name();

        repo.restore(copy, rename).succeeded();

        copy.dump().assertSameAs(source.dump());
        repo.verify(copy, rename).succeeded();
    }

    @Test
    void viewsFollowWhatTheyRead() {
        source.create("view", """
                viewOn: 'orders', pipeline: [
                  {$unionWith: 'log.2023'},
                  {$unionWith: {coll: 'log.2024', pipeline: [{$unionWith: 'aXb'}]}},
                  {$lookup: {from: 'aXb', pipeline: [{$unionWith: 'orders'}], as: 'orders'}},
                  {$facet: {all: [{$graphLookup: {from: 'orders', startWith: 'orders', connectFromField: 'x', connectToField: '_id', as: 'g'}}]}}]""");
        Repo repo = scratch.backup(source);
        String rename = "--rename=" + source.ns("*") + "=" + source.ns("old_*");

        repo.restore(target, rename).succeeded();

        assertThat(target.collection("old_view").find())
                .containsExactlyElementsOf(source.collection("view").find());
        repo.verify(target, rename).succeeded();
    }

    @Test
    void namesThatCannotWorkAreRefusedBeforeAnythingIsLoaded() {
        Repo repo = scratch.backup(source);
        Map.of(
                        source.ns("aXb"),
                        "would get that name too",
                        "config.shards",
                        "reserved",
                        source.ns("system.x"),
                        "belong to the server",
                        source.ns("n".repeat(255)),
                        "longer than",
                        "a b.c",
                        "a database's name")
                .forEach((name, why) -> repo.restore(target, "--rename", source.ns("orders") + "=" + name)
                        .failed(why));

        assertThat(target.names()).isEmpty();
    }

    @Test
    void queryableEncryptionIsRefusedByName() {
        source.create(
                "secret",
                "encryptedFields: {fields: [{path: 'ssn', bsonType: 'string', keyId: UUID('00112233-4455-4677-8899-aabbccddeeff')}]}");
        Repo repo = scratch.repository();

        repo.backup(source).failed("Queryable Encryption", source.ns("secret"), "--exclude");
        repo.backup(source, "--exclude", source.ns("secret")).succeeded();
    }
}

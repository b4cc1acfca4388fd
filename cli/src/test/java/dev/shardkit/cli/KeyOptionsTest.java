package dev.shardkit.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.routing.ShardKey;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

class KeyOptionsTest {
    @Command
    static final class Line {
        @Parameters(converter = Converters.ToNamespace.class)
        Namespace name;

        @Mixin
        final KeyOptions keys = new KeyOptions();

        @Option(names = "--other")
        boolean other;
    }

    /** Each space is a break between words, as a shell leaves them. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "db.c --key {a.b: 1, c: hashed}",
                "--key { a.b : 1 , c : hashed } db.c",
                "--key={a.b:1, c:hashed} --other db.c",
                "--key a.b:1 c:hashed db.c",
                "--key a.b:1,c:hashed db.c",
                "--key a.b, c: hashed --other db.c",
                "db.c --key a.b c:hashed --key a.b,c:hashed"
            })
    void aKeyIsGatheredFromTheWordsThatAShellMadeOfIt(String words) {
        Line line = parse(words);

        assertThat(line.name).hasToString("db.c");
        assertThat(line.keys.all()).containsExactly(ShardKey.parse("a.b, c: hashed"));
    }

    @Test
    void eachOptionIsOneKey() {
        assertThat(parse("--key {a: 1} --key c:1 d.e:1 --key f g db.c").keys.all())
                .containsExactly(ShardKey.parse("a"), ShardKey.parse("c, d.e"), ShardKey.parse("f, g"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"db.c --key", "db.c --key --other", "db.c --key {a: -1}", "db.c --key {a: 1, --other"})
    void whatIsNoKeyIsWrongUsage(String words) {
        assertThatThrownBy(() -> parse(words))
                .isInstanceOf(ParameterException.class)
                .hasMessageContaining("is not a shard key");
    }

    @ParameterizedTest
    @ValueSource(strings = {"db", "db.", ".c", "mongodb://me:secret@host.example"})
    void aNameIsOneCollections(String name) {
        assertThatThrownBy(() -> parse(name))
                .hasMessageContaining("db.collection")
                .hasMessageNotContaining("secret");
    }

    private static Line parse(String words) {
        return CommandLine.populateCommand(new Line(), words.split(" "));
    }
}

package dev.shardkit.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.cli.Console;
import dev.shardkit.cli.Main;
import java.io.ByteArrayOutputStream;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Runs a command line in this JVM. Arguments are turned into strings, and a collection into several. */
public final class Cli {
    private Cli() {}

    public static Result run(Object... arguments) {
        return runWith(Map.of(), arguments);
    }

    /** The command sees no other environment variables than these. */
    public static Result runWith(Map<String, String> environment, Object... arguments) {
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        String[] words = words(Stream.of(arguments)).toArray(String[]::new);
        int exitCode = Main.run(new Console(out, err, environment, false), words);
        return new Result(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }

    private static Stream<String> words(Stream<?> arguments) {
        return arguments.flatMap(
                argument -> argument instanceof Collection<?> many ? words(many.stream()) : Stream.of("" + argument));
    }

    /** How a command ended. The assertions show both streams when they fail. */
    public record Result(int exitCode, String out, String err) {
        public Result succeeded() {
            return exitedWith(0);
        }

        /** Exit 1, with a message of shardkit's own that holds all these words. */
        public Result failed(String... words) {
            return exitedWith(1).said(words);
        }

        public Result wrongUsage(String... words) {
            return exitedWith(2).said(words);
        }

        /** Standard error holds all these words, and no sign of a crash. */
        public Result said(String... words) {
            assertThat(err).doesNotContain("This is a fault in shardkit", "\tat ");
            Stream.of(words).forEach(word -> assertThat(err).contains(word));
            return this;
        }

        /** Standard output of a command that was given {@code --json}. */
        public BsonDocument json() {
            return BsonDocument.parse(out);
        }

        private Result exitedWith(int expected) {
            assertThat(exitCode).as("exit code, after%n%s%s", out, err).isEqualTo(expected);
            return this;
        }
    }
}

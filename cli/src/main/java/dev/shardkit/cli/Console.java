package dev.shardkit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.support.Secrets;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The process's surroundings: results go to one stream, and everything said along the way to the other. */
public final class Console {
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

    private final OutputStream data;
    private final PrintWriter out;
    private final PrintWriter err;
    private final Map<String, String> environment;
    private final boolean terminal;

    /** @param terminal whether {@code err} is one, and so can show a bar that is redrawn */
    public Console(OutputStream out, OutputStream err, Map<String, String> environment, boolean terminal) {
        this.data = out;
        this.out = new PrintWriter(out, true, UTF_8);
        this.err = new PrintWriter(err, true, UTF_8);
        this.environment = environment;
        this.terminal = terminal;
    }

    PrintWriter out() {
        return out;
    }

    /** The stream under {@link #out}, for results that are bytes. */
    OutputStream data() {
        return data;
    }

    PrintWriter err() {
        return err;
    }

    boolean terminal() {
        return terminal;
    }

    Map<String, String> environment() {
        return environment;
    }

    /** An environment variable; an empty one counts as not set. */
    Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    /** For a secret, where an empty value is a mistake and not a way to leave it out. */
    Optional<String> variableEvenIfEmpty(String name) {
        return Optional.ofNullable(environment.get(name));
    }

    void result(String line) {
        out.println(printable(line));
    }

    void note(String text) {
        text.lines().forEach(line -> err.println(printable(redact(line))));
    }

    void error(String message) {
        note("shardkit: " + message);
    }

    /** Messages can repeat what was typed, and that can be a URI in the wrong place. */
    static String redact(String text) {
        return Secrets.NONE.redact(text);
    }

    /** Names come from the database, and must not be able to steer the terminal. */
    static String printable(String text) {
        return CONTROL.matcher(text)
                .replaceAll(control -> control.group().equals("\n")
                        ? "\\\\n"
                        : String.format("\\\\u%04x", (int) control.group().charAt(0)));
    }
}

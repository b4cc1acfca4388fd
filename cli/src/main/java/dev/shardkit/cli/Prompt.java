package dev.shardkit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.repository.Passphrase;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.Charset;
import java.util.Objects;
import java.util.Optional;

/**
 * Asks for a passphrase on the terminal without showing it. Java's own console will not do: it is gone as soon as stdout is
 * redirected, as it is for {@code export} and {@code --json}.
 */
final class Prompt {
    private static final BufferedReader TYPED = new BufferedReader(
            new InputStreamReader(System.in, Charset.forName(System.getProperty("native.encoding"))));

    private final Console console;
    private final String settings;

    private Prompt(Console console, String settings) {
        this.console = console;
        this.settings = settings;
    }

    /** Nothing unless both stdin and stderr are a terminal, so that no script ever waits for an answer. */
    static Optional<Prompt> on(Console console) {
        return console.terminal() ? stty("-g").map(settings -> new Prompt(console, settings)) : Optional.empty();
    }

    Passphrase ask(String question) {
        Thread restore = new Thread(() -> stty(settings));
        Runtime.getRuntime().addShutdownHook(restore);
        try {
            if (stty("-echo").isEmpty()) {
                throw new ShardkitException(
                        "Cannot hide what is typed on this terminal. Give the passphrase in a file.");
            }
            console.err().print(question + ": ");
            console.err().flush();
            return Passphrase.of(Objects.requireNonNullElse(TYPED.readLine(), ""));
        } catch (IOException e) {
            throw new ShardkitException("Cannot read from the terminal: " + Words.reason(e) + ".", e);
        } finally {
            stty(settings);
            JobCommand.removeHook(restore);
            console.err().println();
        }
    }

    Passphrase askForNew() {
        Passphrase first = ask("New passphrase");
        if (!first.equals(ask("The same again"))) {
            throw new ShardkitException("The two passphrases differ. Nothing was changed.");
        }
        return first;
    }

    /** What it prints; nothing if it fails, as it does when stdin is no terminal. */
    private static Optional<String> stty(String argument) {
        try {
            Process stty = new ProcessBuilder("stty", argument)
                    .redirectInput(Redirect.INHERIT)
                    .redirectError(Redirect.DISCARD)
                    .start();
            String printed = new String(stty.getInputStream().readAllBytes(), UTF_8);
            return stty.onExit().join().exitValue() == 0 ? Optional.of(printed.strip()) : Optional.empty();
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}

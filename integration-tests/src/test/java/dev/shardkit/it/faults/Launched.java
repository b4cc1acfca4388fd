package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Cli;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A real process, such as {@code bin/shardkit}, which can be sent signals. Closing it kills it. */
public final class Launched implements AutoCloseable {
    private static final String LAUNCHER =
            Path.of(System.getProperty("shardkit.root"), "bin", "shardkit").toString();

    private final Process process;
    private final CompletableFuture<String> out;
    private final CompletableFuture<String> err;

    private Launched(List<String> prefix, List<?> arguments) {
        List<String> command = new ArrayList<>(prefix);
        arguments.forEach(argument -> command.add(argument.toString()));
        try {
            process = new ProcessBuilder(command).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        out = collect(process.getInputStream());
        err = collect(process.getErrorStream());
    }

    public static Launched shardkit(List<?> arguments) {
        return new Launched(List.of(LAUNCHER), arguments);
    }

    /** With these variables set, besides the tests' own. */
    public static Launched shardkit(Map<String, String> variables, List<?> arguments) {
        List<String> prefix = new ArrayList<>(List.of("env"));
        variables.forEach((name, value) -> prefix.add(name + "=" + value));
        prefix.add(LAUNCHER);
        return new Launched(prefix, arguments);
    }

    /** A program among the tests, in a JVM that starts quickly. */
    public static Launched java(Class<?> main, List<?> arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        return new Launched(
                List.of(
                        java,
                        "-Xmx336m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath,
                        main.getName()),
                arguments);
    }

    /** With no file allowed to grow past 2 or 4 MiB, according to the shell's idea of a block. */
    static Launched shardkitWithSmallFiles(List<?> arguments) {
        // The launcher's first run unpacks files that are larger.
        shardkit(List.of("--version")).result().succeeded();
        return new Launched(List.of("sh", "-c", "ulimit -f 4096 && exec \"$0\" \"$@\"", LAUNCHER), arguments);
    }

    /** Runs a line of shell to its end. */
    public static Cli.Result shell(String line) {
        return new Launched(List.of("sh", "-c"), List.of(line)).result();
    }

    /** Runs a system command, and tells whether it succeeded. */
    public static boolean system(Object... command) {
        return new Launched(List.of("env"), List.of(command)).result().exitCode() == 0;
    }

    /** Waits for something that the process brings about, and fails with its output if it ends first. */
    public void await(Supplier<Boolean> condition) {
        eventually().until(() -> condition.get() || !process.isAlive());
        if (!process.isAlive()) {
            throw new AssertionError("The process ended before the test could act: " + result());
        }
    }

    public Stream<ProcessHandle> descendants() {
        return process.descendants();
    }

    public void signal(String name) {
        assertThat(system("sh", "-c", "kill -" + name + " " + process.pid()))
                .as("SIG%s is sent", name)
                .isTrue();
    }

    public Cli.Result result() {
        eventually().until(() -> !process.isAlive());
        return new Cli.Result(process.exitValue(), out.join(), err.join());
    }

    /** Sends SIGKILL, and returns once the process has gone. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    private static CompletableFuture<String> collect(InputStream stream) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try (stream) {
                        return new String(stream.readAllBytes(), UTF_8);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                task -> new Thread(task).start());
    }
}

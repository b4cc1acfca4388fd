package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

/** What all commands share: {@code --json}, progress, the handling of errors, and stopping cleanly on a signal. */
abstract class JobCommand implements Callable<Integer> {
    static final Duration CLEAN_UP_LIMIT = Duration.ofSeconds(60);

    @Option(names = "--json", order = 100, description = "Print the result, or the error, as JSON.")
    private boolean json;

    @Spec
    private @Nullable CommandSpec spec;

    private @Nullable Console console;

    /** Does the work and prints its result. */
    abstract void run();

    final void attach(Console console) {
        this.console = console;
    }

    @Override
    public final Integer call() {
        int code = attempt();
        ended(code);
        return code;
    }

    /** Hears the exit code, once everything is printed. */
    void ended(int code) {}

    private int attempt() {
        try {
            run();
            return console().out().checkError() ? 1 : exitCode();
        } catch (ParameterException usage) {
            throw usage;
        } catch (RuntimeException | OutOfMemoryError thrown) {
            Throwable error = Exceptions.unwrap(thrown);
            String message = error instanceof ShardkitException
                    ? Words.message(error)
                    : "Unexpected " + error + ". This is a fault in shardkit; SHARDKIT_DEBUG=1 shows where.";
            if (printsFailure()) {
                print(false, failure(error).append("error", new BsonString(Console.redact(message))));
            }
            console().error(message);
            console()
                    .variable("SHARDKIT_DEBUG")
                    .ifPresent(on -> error.printStackTrace(console().err()));
            return 1;
        }
    }

    /** After a run that did not fail. */
    int exitCode() {
        return 0;
    }

    /** Whether a failure also goes to stdout, as JSON. */
    boolean printsFailure() {
        return json;
    }

    /** What the JSON of a failure holds besides its message. */
    BsonDocument failure(Throwable error) {
        return doc();
    }

    final Console console() {
        return requireNonNull(console);
    }

    final CommandSpec spec() {
        return requireNonNull(spec);
    }

    final ParameterException usage(String message) {
        return new ParameterException(spec().commandLine(), message);
    }

    /** An option's value, or that of the variable that stands in for it. */
    final String required(@Nullable String value, String option, String variable) {
        return Optional.ofNullable(value)
                .or(() -> console().variable(variable))
                .filter(given -> !given.isBlank())
                .orElseThrow(() -> usage("Give " + option + " a value, or set " + variable + "."));
    }

    /** Prints the result in whichever form was asked for. */
    final void report(Supplier<BsonDocument> asJson, Runnable asText) {
        if (json) {
            print(true, asJson.get());
        } else {
            asText.run();
        }
    }

    final boolean json() {
        return json;
    }

    /** Runs a job to its end under a progress display. SIGINT and SIGTERM cancel it, and wait while it cleans up. */
    final <T> T await(Function<JobListener, Mono<T>> job) {
        try (Progress progress = new Progress(console())) {
            CompletableFuture<T> result = new CompletableFuture<>();
            Disposable running = job.apply(progress).subscribe(result::complete, result::completeExceptionally);
            Thread onSignal = new Thread(() -> {
                progress.notice("Stopping.");
                running.dispose();
                progress.awaitEnd(CLEAN_UP_LIMIT);
            });
            Runtime.getRuntime().addShutdownHook(onSignal);
            try {
                return result.join();
            } catch (CompletionException failed) {
                throw Exceptions.propagate(requireNonNull(failed.getCause()));
            } finally {
                removeHook(onSignal);
            }
        }
    }

    static void removeHook(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException alreadyStopping) {
            // The hook is running, and the JVM ends when it does.
        }
    }

    private void print(boolean ok, BsonDocument fields) {
        BsonDocument all = doc("ok", ok);
        all.putAll(fields);
        console()
                .out()
                .println(all.toJson(JsonWriterSettings.builder()
                        .outputMode(JsonMode.RELAXED)
                        .indent(true)
                        .build()));
    }
}

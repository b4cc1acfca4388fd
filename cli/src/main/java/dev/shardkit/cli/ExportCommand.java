package dev.shardkit.cli;

import static java.util.Objects.requireNonNull;

import dev.shardkit.export.Export;
import dev.shardkit.export.ExportRequest;
import dev.shardkit.export.Format;
import dev.shardkit.export.Ids;
import dev.shardkit.support.JobListener;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
        name = "export",
        customSynopsis = "shardkit export [BACKUP] NS --repo=FOLDER [--at=TIME] [--id=ID] [--format=FORMAT]",
        description = "Print one collection of a backup, or one document, with no server.")
final class ExportCommand extends JobCommand {
    /** As a shell reports a program that SIGPIPE has ended. */
    private static final int READER_LEFT = 141;

    @Parameters(
            arity = "1..2",
            paramLabel = "[BACKUP] NS",
            hideParamSyntax = true,
            description = "A backup's id, or its start (default: the latest); and db.collection.")
    private List<String> names = List.of();

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final TimeOption at = new TimeOption();

    @Option(
            names = "--id",
            paramLabel = "ID",
            description = "Only the document with this _id: 24 hex digits, a number, a string, a UUID, or JSON.")
    private @Nullable String id;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description =
                    "json: a line of canonical Extended JSON for each document (the default). relaxed: with plain numbers and dates. bson: the stored bytes.")
    private Format format = Format.JSON;

    private final AtomicBoolean begun = new AtomicBoolean();
    private boolean readerLeft;

    @Override
    void run() {
        ExportRequest request = request();
        if (format == Format.BSON && json()) {
            throw usage("Give --json or --format bson, not both.");
        }
        if (format == Format.BSON && Boolean.getBoolean("shardkit.stdout.terminal")) {
            throw usage("BSON is binary, and stdout is a terminal. Add > FILE, or leave out --format bson.");
        }
        try {
            await(progress -> Export.run(request, stdout(), showsProgress() ? progress : onlyNotices(progress)));
        } catch (Export.Unwritable e) {
            readerLeft = isBrokenPipe(requireNonNull(e.getCause()));
            if (!readerLeft) {
                throw e;
            }
        }
    }

    @Override
    int exitCode() {
        return readerLeft ? READER_LEFT : 0;
    }

    /** Among the documents, an error would pass for one more. */
    @Override
    boolean printsFailure() {
        return json() && !begun.get();
    }

    private ExportRequest request() {
        if (names.size() > 2) {
            throw usage("Export takes one collection at a time.");
        }
        return new ExportRequest(
                repository.location(this),
                names.size() == 1 ? null : convert("BACKUP", names.get(0), new Converters.ToBackupId()::convert),
                convert("NS", names.get(names.size() - 1), new Converters.ToNamespace()::convert),
                format,
                id == null ? List.of() : Ids.meanings(id),
                at.moment());
    }

    private <T> T convert(String label, String text, Function<String, T> converter) {
        try {
            return converter.apply(text);
        } catch (TypeConversionException e) {
            throw usage("Invalid value for " + label + ": " + e.getMessage());
        }
    }

    private OutputStream stdout() {
        return new FilterOutputStream(console().data()) {
            @Override
            public void write(byte[] bytes, int at, int length) throws IOException {
                begun.compareAndSet(false, length > 0);
                out.write(bytes, at, length);
            }
        };
    }

    /** Documents that do not go to a file may end up on the terminal, where a bar would be drawn over them. */
    private boolean showsProgress() {
        return !console().terminal() || Files.isRegularFile(Path.of("/dev/stdout"));
    }

    private static JobListener onlyNotices(JobListener progress) {
        return new JobListener() {
            @Override
            public void notice(String message) {
                progress.notice(message);
            }

            @Override
            public void ended() {
                progress.ended();
            }
        };
    }

    /** Java gives only the system's words for an error, in the user's language. So break a pipe, and compare. */
    private static boolean isBrokenPipe(Throwable error) {
        try {
            Pipe pipe = Pipe.open();
            pipe.source().close();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException broken) {
            return Objects.equals(broken.getMessage(), error.getMessage());
        }
    }
}

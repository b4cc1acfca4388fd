package dev.shardkit.repository;

import static java.util.Objects.requireNonNull;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A repository in a folder. What it makes is private to its owner. */
public final class FolderStorage implements Storage {
    private static final int READ_BYTES = 1 << 20;

    private final Path root;

    public FolderStorage(Path root) {
        this.root = root.toAbsolutePath();
    }

    @Override
    public String locate(String name) {
        return root.resolve(name).toString();
    }

    @Override
    public Mono<Void> write(String name, Flux<ByteBuffer> content) {
        return Mono.using(
                        () -> new Upload(root.resolve(name)),
                        upload -> content.concatMap(piece -> io("write", name, () -> upload.append(piece)), 2)
                                .then(io("write", name, upload::finish)),
                        Upload::discard)
                .then();
    }

    /** A hard link, where the file system has those. */
    @Override
    public Mono<Void> copy(String from, String to) {
        Path link = root.resolve(to);
        return Blocking.run(() -> {
                    Upload.makeFolder(parent(link));
                    Files.createLink(link, root.resolve(from));
                    Upload.sync(parent(link));
                })
                .onErrorResume(error -> Storage.super.copy(from, to));
    }

    @Override
    public Flux<ByteBuffer> read(String name) {
        return Flux.using(
                        () -> FileChannel.open(root.resolve(name)),
                        file -> Flux.<ByteBuffer>generate(sink -> {
                            try {
                                ByteBuffer piece = ByteBuffer.allocate(
                                        (int) Math.max(1, Math.min(READ_BYTES, file.size() - file.position())));
                                if (file.read(piece) < 0) {
                                    sink.complete();
                                } else {
                                    sink.next(piece.flip());
                                }
                            } catch (IOException e) {
                                sink.error(e);
                            }
                        }))
                .subscribeOn(Schedulers.boundedElastic())
                .onErrorMap(
                        IOException.class,
                        e -> e instanceof NoSuchFileException ? new Missing(locate(name)) : failure("read", name, e));
    }

    @Override
    public Mono<Long> size(String name) {
        return io("read", name, () -> {
            try {
                return Files.size(root.resolve(name));
            } catch (NoSuchFileException e) {
                throw new Missing(locate(name));
            }
        });
    }

    @Override
    public Flux<String> list(String folder) {
        return io("list", folder, () -> {
                    try (Stream<Path> entries = Files.list(root.resolve(folder))) {
                        return entries.map(entry -> entry.getFileName().toString())
                                .toList();
                    } catch (NoSuchFileException e) {
                        return List.<String>of();
                    }
                })
                .flatMapIterable(Function.identity());
    }

    @Override
    public Mono<Void> delete(String name) {
        Path file = root.resolve(name);
        return io("delete", name, () -> {
                    Files.deleteIfExists(file);
                    // An object store has no empty folders. The top ones stay, as other writers are about to use them.
                    if (Path.of(name).getNameCount() > 2) {
                        removeIfEmpty(parent(file));
                    }
                    return true;
                })
                .then();
    }

    private static void removeIfEmpty(Path folder) throws IOException {
        try {
            Files.deleteIfExists(folder);
        } catch (DirectoryNotEmptyException e) {
            // It goes with its last object.
        }
    }

    private <T> Mono<T> io(String verb, String name, Callable<T> work) {
        return Blocking.call(work).onErrorMap(IOException.class, e -> failure(verb, name, e));
    }

    private ShardkitException failure(String verb, String name, IOException cause) {
        return new ShardkitException("Cannot " + verb + " " + locate(name) + ": " + Words.reason(cause) + ".", cause);
    }

    private static Path parent(Path file) {
        return requireNonNull(file.getParent());
    }

    /** Writes under a temporary name, and gives the file its real one only once its bytes are on the disk. */
    private static final class Upload {
        private final Path target;
        private final Path partial;
        private @Nullable FileChannel file;
        private boolean ended;

        Upload(Path target) {
            this.target = target;
            this.partial = target.resolveSibling("." + target.getFileName() + "." + Words.randomHex(8) + ".partial");
        }

        synchronized boolean append(ByteBuffer piece) throws IOException {
            while (piece.hasRemaining()) {
                open().write(piece);
            }
            return true;
        }

        synchronized boolean finish() throws IOException {
            try (FileChannel whole = open()) {
                whole.force(true);
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
            ended = true;
            sync(parent(target));
            return true;
        }

        synchronized void discard() {
            boolean unfinished = !ended;
            ended = true;
            try {
                if (unfinished && file != null) {
                    file.close();
                    Files.deleteIfExists(partial);
                }
            } catch (IOException e) {
                // The failure that led here is the one to report, and the next writer sweeps the file up.
            }
        }

        private FileChannel open() throws IOException {
            if (ended) {
                throw new ClosedChannelException();
            }
            if (file == null) {
                makeFolder(parent(target));
                file = FileChannel.open(
                        partial, Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE), mode("rw-------"));
            }
            return file;
        }

        private static void makeFolder(Path folder) throws IOException {
            if (!Files.isDirectory(folder)) {
                makeFolder(parent(folder));
                Files.createDirectories(folder, mode("rwx------"));
                sync(parent(folder));
            }
        }

        /** A new name is durable only once its folder is. */
        private static void sync(Path folder) throws IOException {
            try (FileChannel entries = FileChannel.open(folder)) {
                entries.force(true);
            }
        }

        private static FileAttribute<?> mode(String permissions) {
            return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
        }
    }
}

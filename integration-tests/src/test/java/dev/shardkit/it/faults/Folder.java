package dev.shardkit.it.faults;

import com.github.luben.zstd.ZstdInputStream;
import dev.shardkit.it.Raw;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** A repository as any program could read it, with zstd and a BSON parser and none of the product's code. */
record Folder(Path root) {
    /** The ids of the backups that have a manifest. */
    List<String> backups() {
        return names("backups");
    }

    /** The names of the collections in a backup. */
    List<String> collections(String backup) {
        return records(backup, "collection").map(Folder::namespace).toList();
    }

    BsonDocument definition(String backup, String namespace) {
        return records(backup, "collection")
                .filter(head -> namespace(head).equals(namespace))
                .findFirst()
                .orElseThrow();
    }

    /** A collection's documents, by their numeric {@code _id}. It must have no layer of events. */
    List<RawBsonDocument> documents(String backup, String namespace) {
        ToLongFunction<RawBsonDocument> id =
                document -> document.getNumber("_id").longValue();
        List<RawBsonDocument> documents = new ArrayList<>();
        String current = "";
        for (RawBsonDocument entry : contents(backup)) {
            String record = text(entry, "record");
            if (record.equals("collection")) {
                current = namespace(entry);
            } else if (record.equals("keys") && current.equals(namespace)) {
                Set<Long> replaced =
                        read(text(entry, "name")).stream().map(id::applyAsLong).collect(Collectors.toSet());
                documents.removeIf(document -> replaced.contains(id.applyAsLong(document)));
            } else if (record.equals("segment") && current.equals(namespace)) {
                documents.addAll(read(text(entry, "name")));
            }
        }
        documents.sort(Comparator.comparingLong(id));
        return documents;
    }

    /** The files of keys and documents that a backup names, its own and those of earlier ones. */
    List<String> files(String backup) {
        return Stream.concat(records(backup, "keys"), records(backup, "segment"))
                .map(file -> text(file, "name"))
                .toList();
    }

    /** The files of the ranges of a database that unfinished backups have saved as done. */
    List<String> savedRanges(String database) {
        List<String> files = new ArrayList<>();
        for (String backup : names("data")) {
            String progress = "data/" + backup + "/progress";
            String current = "";
            for (RawBsonDocument entry :
                    Files.exists(root.resolve(progress)) ? read(progress) : List.<RawBsonDocument>of()) {
                if (text(entry, "record").equals("collection")) {
                    current = text(entry, "database");
                } else if (entry.get("segment") instanceof BsonDocument file
                        && text(entry, "record").equals("range")
                        && current.equals(database)) {
                    files.add(text(file, "name"));
                }
            }
        }
        return files;
    }

    /** The files and folders that no backup needs. */
    List<String> strays() {
        Set<String> needed = new HashSet<>(List.of("", "shardkit.json", "backups", "data", "locks"));
        for (String backup : backups()) {
            needed.addAll(List.of("backups/" + backup, "data/" + backup, "data/" + backup + "/contents"));
            needed.addAll(files(backup));
        }
        try (Stream<Path> all = Files.walk(root)) {
            return all.map(path -> root.relativize(path).toString())
                    // Claims stay until the repository has its marker.
                    .filter(name -> !needed.contains(name)
                            && !(name.startsWith("claim-") && Files.notExists(root.resolve("shardkit.json"))))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Whether a backup that has no manifest yet has finished a segment. */
    boolean hasUncommittedSegment() {
        return names("data").stream()
                .filter(backup -> !backups().contains(backup))
                .flatMap(backup -> names("data/" + backup).stream())
                .anyMatch(name -> !name.startsWith("."));
    }

    List<String> names(String folder) {
        try (Stream<Path> entries = Files.list(root.resolve(folder))) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<RawBsonDocument> read(String name) {
        try (InputStream in = new ZstdInputStream(Files.newInputStream(root.resolve(name)))) {
            return Raw.split(in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<RawBsonDocument> contents(String backup) {
        return read("data/" + backup + "/contents");
    }

    private Stream<RawBsonDocument> records(String backup, String kind) {
        return contents(backup).stream().filter(entry -> text(entry, "record").equals(kind));
    }

    private static String namespace(BsonDocument head) {
        return text(head, "database") + "." + text(head, "name");
    }

    private static String text(BsonDocument document, String field) {
        return document.getString(field).getValue();
    }

    @Override
    public String toString() {
        return root.toString();
    }
}

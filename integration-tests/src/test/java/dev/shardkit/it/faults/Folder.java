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

    /** A collection's documents, by their numeric {@code _id}. */
    List<RawBsonDocument> documents(String backup, String namespace) {
        List<RawBsonDocument> documents = new ArrayList<>();
        String current = "";
        for (RawBsonDocument entry : contents(backup)) {
            if (text(entry, "record").equals("collection")) {
                current = namespace(entry);
            } else if (text(entry, "record").equals("segment") && current.equals(namespace)) {
                documents.addAll(read(text(entry, "name")));
            }
        }
        documents.sort(
                Comparator.comparingLong(document -> document.getNumber("_id").longValue()));
        return documents;
    }

    /** The files and folders that no backup needs. */
    List<String> strays() {
        Set<String> needed = new HashSet<>(List.of("", "shardkit.json", "backups", "data", "locks"));
        for (String backup : backups()) {
            needed.addAll(List.of("backups/" + backup, "data/" + backup, "data/" + backup + "/contents"));
            records(backup, "segment").forEach(segment -> needed.add(text(segment, "name")));
        }
        try (Stream<Path> all = Files.walk(root)) {
            return all.map(path -> root.relativize(path).toString())
                    .filter(name -> !needed.contains(name))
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

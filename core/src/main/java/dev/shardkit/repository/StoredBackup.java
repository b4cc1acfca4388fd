package dev.shardkit.repository;

import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import java.util.List;

/** A backup, with its collections, views, users and roles. */
public record StoredBackup(Manifest manifest, List<StoredCollection> contents) {
    /** The collections and views. */
    public List<StoredCollection> collections() {
        return contents.stream()
                .filter(stored -> stored.definition().kind() != Kind.ACCOUNTS)
                .toList();
    }

    /** @param name {@link Namespace#USERS} or {@link Namespace#ROLES} */
    public StoredCollection accounts(Namespace name) {
        return contents.stream()
                .filter(stored -> stored.name().equals(name))
                .findFirst()
                .orElseThrow();
    }
}

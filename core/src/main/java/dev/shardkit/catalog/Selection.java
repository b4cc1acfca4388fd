package dev.shardkit.catalog;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Value;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The collections that a job is about: those that some include matches (all, if there is none) and no exclude does. */
public record Selection(Set<NamePattern> includes, Set<NamePattern> excludes) {
    public static final Selection ALL = new Selection(Set.of(), Set.of());

    public static Selection of(List<String> includes, List<String> excludes) {
        return new Selection(parse(includes), parse(excludes));
    }

    public static Selection including(String... patterns) {
        return of(List.of(patterns), List.of());
    }

    public static Selection exactly(Namespace... names) {
        return new Selection(
                Arrays.stream(names).map(NamePattern::exactly).collect(Collectors.toUnmodifiableSet()), Set.of());
    }

    /** Shardkit's own collections are out of sight, unless one is asked for by its whole name. */
    boolean hides(Namespace name) {
        return Reserved.contains(name) && !includes.contains(NamePattern.exactly(name));
    }

    public boolean matches(Namespace name) {
        return selects(pattern -> pattern.matches(name));
    }

    /** Whether a collection, by the name that the server stores it under, holds selected data. */
    public boolean matchesStored(Namespace stored) {
        Namespace name = Entry.userName(stored);
        return !name.database().equals("config") && matches(name) && !hides(name) && !Entry.isResharding(stored);
    }

    /** Whether the patterns show that it matches every name that the other does. */
    public boolean covers(Selection other) {
        boolean included = includes.isEmpty()
                || includes.contains(NamePattern.parse("*"))
                || (!other.includes.isEmpty()
                        && other.includes.stream().allMatch(pattern -> within(pattern, includes)));
        return included
                && excludes.stream().allMatch(pattern -> within(pattern, other.excludes) || other.avoids(pattern));
    }

    private static boolean within(NamePattern pattern, Set<NamePattern> wider) {
        return wider.contains(pattern)
                || pattern.onlyDatabase()
                        .filter(name -> wider.stream().anyMatch(each -> each.covers(name)))
                        .isPresent();
    }

    private boolean avoids(NamePattern pattern) {
        return pattern.onlyDatabase()
                .flatMap(name -> databases().map(names -> !names.contains(name)))
                .orElse(false);
    }

    /** The only databases that can have a selected collection; none if that is not known from the patterns. */
    public Optional<List<String>> databases() {
        List<String> named = includes.stream()
                .flatMap(pattern -> pattern.onlyDatabase().stream())
                .toList();
        return Optional.of(named).filter(all -> !all.isEmpty() && all.size() == includes.size());
    }

    /** A user or role goes with the database that defines it, when that is selected as a whole. */
    public boolean coversAccount(Value account) {
        String database = requireNonNull(account.get("db")).text();
        return selects(pattern -> pattern.covers(database));
    }

    /** Fails, saying what is there instead, unless every include matches something and something is left. */
    public void requireMatches(Collection<Namespace> present, String where) {
        includes.forEach(pattern -> requireMatch("--include", pattern, present, where));
        if (present.stream().noneMatch(this::matches)) {
            throw new ShardkitException(
                    present.isEmpty()
                            ? "There is no collection in " + where + "."
                            : "The selection leaves nothing of " + where + ", which holds "
                                    + Words.some(new TreeSet<>(present)) + ".");
        }
    }

    public static void requireMatch(String option, NamePattern pattern, Collection<Namespace> present, String where) {
        if (present.stream().noneMatch(pattern::matches)) {
            List<Namespace> near = present.stream()
                    .filter(name -> pattern.toString().startsWith(name.database() + "."))
                    .toList();
            throw new ShardkitException(option + " '" + pattern + "' matches nothing in " + where + ", which holds "
                    + Words.some(new TreeSet<>(near.isEmpty() ? present : near)) + ".");
        }
    }

    private boolean selects(Predicate<NamePattern> test) {
        return (includes.isEmpty() || includes.stream().anyMatch(test))
                && excludes.stream().noneMatch(test);
    }

    private static Set<NamePattern> parse(List<String> patterns) {
        return Collections.unmodifiableSet(
                new LinkedHashSet<>(patterns.stream().map(NamePattern::parse).toList()));
    }

    @Override
    public String toString() {
        return (includes.isEmpty() ? "everything" : Words.some(includes))
                + (excludes.isEmpty() ? "" : " except " + Words.some(excludes));
    }
}

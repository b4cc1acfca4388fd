package dev.shardkit.catalog;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * {@code db}, {@code db.collection}, or either with {@code *} for any run of characters. A backslash makes the next
 * character literal. A {@code *} before the first dot stays within the database's name.
 */
public final class NamePattern {
    private final String text;
    private final List<String> database;
    private final List<String> collection;
    private final Pattern databaseRegex;
    private final Pattern regex;

    private NamePattern(String text, List<String> database, List<String> collection) {
        this.text = text;
        this.database = database;
        this.collection = collection;
        this.databaseRegex = Pattern.compile(regex(database, "([^.]*)"));
        this.regex = Pattern.compile(databaseRegex.pattern() + "\\." + regex(collection, "(.*)"), Pattern.DOTALL);
    }

    public static NamePattern parse(String text) {
        int dot = text.indexOf('.');
        if (text.isEmpty() || dot == 0 || dot == text.length() - 1) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a name: write db, db.collection, or a pattern with *.");
        }
        return new NamePattern(
                text,
                literals(dot < 0 ? text : text.substring(0, dot)),
                literals(dot < 0 ? "*" : text.substring(dot + 1)));
    }

    /** The pattern that matches this name and no other. */
    public static NamePattern exactly(Namespace name) {
        return parse(name.toString().replaceAll("[*\\\\]", "\\\\$0"));
    }

    /** Splits {@code PATTERN=rest} at the first {@code =} that has no backslash. */
    public static List<String> splitAssignment(String text, String form) {
        for (int i = 0; i < text.length(); i += text.charAt(i) == '\\' ? 2 : 1) {
            if (text.charAt(i) == '=') {
                return List.of(text.substring(0, i), text.substring(i + 1));
            }
        }
        throw new IllegalArgumentException("'" + text + "' is not of the form " + form + ".");
    }

    public boolean matches(Namespace name) {
        return regex.matcher(name.toString()).matches();
    }

    /** Whether it matches every collection that this database could hold. */
    public boolean covers(String name) {
        return collection.equals(List.of("", "")) && databaseRegex.matcher(name).matches();
    }

    Optional<String> onlyDatabase() {
        return database.size() == 1 ? Optional.of(database.get(0)) : Optional.empty();
    }

    public int stars() {
        return database.size() + collection.size() - 2;
    }

    /** What each {@code *} stands for in a name that matches. */
    public List<String> capture(Namespace name) {
        Matcher match = regex.matcher(name.toString());
        if (!match.matches()) {
            throw new IllegalArgumentException(name + " does not match " + text);
        }
        return IntStream.rangeClosed(1, stars()).mapToObj(match::group).toList();
    }

    /** The name that has these texts in place of the stars. */
    public Namespace fill(List<String> captured) {
        Iterator<String> next = captured.iterator();
        return new Namespace(fill(database, next), fill(collection, next));
    }

    private static String fill(List<String> literals, Iterator<String> captured) {
        StringBuilder name = new StringBuilder(literals.get(0));
        literals.subList(1, literals.size())
                .forEach(literal -> name.append(captured.next()).append(literal));
        return name.toString();
    }

    /** The texts between the stars. */
    private static List<String> literals(String part) {
        List<String> literals = new ArrayList<>();
        StringBuilder literal = new StringBuilder();
        int at = 0;
        while (at < part.length()) {
            char next = part.charAt(at++);
            if (next == '*') {
                literals.add(literal.toString());
                literal.setLength(0);
            } else {
                literal.append(next == '\\' && at < part.length() ? part.charAt(at++) : next);
            }
        }
        literals.add(literal.toString());
        return literals;
    }

    private static String regex(List<String> literals, String star) {
        return literals.stream().map(Pattern::quote).collect(Collectors.joining(star));
    }

    /** Patterns are equal when they are the same but for spelling, as {@code db} and {@code db.*} are. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof NamePattern that
                && database.equals(that.database)
                && collection.equals(that.collection);
    }

    @Override
    public int hashCode() {
        return Objects.hash(database, collection);
    }

    @Override
    public String toString() {
        return text;
    }
}

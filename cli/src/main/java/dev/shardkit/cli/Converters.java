package dev.shardkit.cli;

import com.mongodb.ReadPreference;
import dev.shardkit.catalog.NamePattern;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Route;
import dev.shardkit.history.Moment;
import dev.shardkit.restore.NewKey;
import dev.shardkit.restore.Rename;
import dev.shardkit.support.Sizes;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads option values as people type them. */
final class Converters {
    private Converters() {}

    /** Turns the library's refusal into a usage error with the same words. */
    abstract static class Parsing<T> implements ITypeConverter<T> {
        abstract T parse(String text);

        @Override
        public T convert(String text) {
            try {
                return parse(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }

    static final class ToPattern extends Parsing<NamePattern> {
        @Override
        NamePattern parse(String text) {
            return NamePattern.parse(text);
        }
    }

    /** One collection, in which a {@code *} is just a character. */
    static final class ToNamespace implements ITypeConverter<Namespace> {
        @Override
        public Namespace convert(String text) {
            // The text is not repeated, since it may be part of a URI with a space in its password.
            if (!text.matches("(?s)[^./\\\\ \"$]+\\..+")) {
                throw new TypeConversionException("it is not one collection's name. Write it as db.collection.");
            }
            return Namespace.parse(text);
        }
    }

    static final class ToMoment extends Parsing<Moment> {
        @Override
        Moment parse(String text) {
            return Moment.parse(text);
        }
    }

    static final class ToRename extends Parsing<Rename> {
        @Override
        Rename parse(String text) {
            return Rename.parse(text);
        }
    }

    static final class ToNewKey extends Parsing<NewKey> {
        @Override
        NewKey parse(String text) {
            return NewKey.parse(text);
        }
    }

    static final class ToReadPreference implements ITypeConverter<ReadPreference> {
        @Override
        public ReadPreference convert(String text) {
            try {
                return ReadPreference.valueOf(text.replaceAll("[-_ ]", ""));
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(
                        "'" + text + "' is none of " + String.join(", ", new ReadPreferences()) + ".");
            }
        }
    }

    static final class ToBytes extends Parsing<Long> {
        @Override
        Long parse(String text) {
            return Sizes.parse(text);
        }
    }

    static final class ToCount implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            if (!text.matches("[1-9]\\d{0,4}")) {
                throw new TypeConversionException("'" + text + "' is not a whole number from 1 to 99999.");
            }
            return Integer.valueOf(text);
        }
    }

    /** Does not repeat the text, which may be the second half of a URI with a space in its password. */
    static final class ToBackupId implements ITypeConverter<String> {
        @Override
        public String convert(String text) {
            if (!text.strip().matches("[0-9A-Za-z-]+")) {
                throw new TypeConversionException(
                        "it is not a backup's id (see shardkit list). Quote any value that holds a space or a *.");
            }
            return text;
        }
    }

    /** What the shell offers for {@code --route}. */
    static final class Fences implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return List.of("auto", "gateway", "validator").iterator();
        }
    }

    static final class Routes implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Arrays.stream(Route.values())
                    .map(route -> route.name().toLowerCase(Locale.ROOT))
                    .iterator();
        }
    }

    /** What the shell offers for {@code --read-preference}. */
    static final class ReadPreferences implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return List.of("primary", "primaryPreferred", "secondary", "secondaryPreferred", "nearest")
                    .iterator();
        }
    }
}

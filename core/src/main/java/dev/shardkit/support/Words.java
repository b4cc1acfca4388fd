package dev.shardkit.support;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.security.SecureRandom;
import java.util.Collection;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;

/** Pieces of messages. */
public final class Words {
    private static final int SHOWN = 20;

    private Words() {}

    /** The first few items, and how many more there are. */
    public static String some(Collection<?> items) {
        String shown = items.stream().limit(SHOWN).map(String::valueOf).collect(Collectors.joining(", "));
        if (items.size() > SHOWN) {
            return shown + " and " + (items.size() - SHOWN) + " more";
        }
        return items.isEmpty() ? "nothing" : shown;
    }

    public static String count(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    public static String size(long bytes) {
        if (bytes < 1000) {
            return bytes + " B";
        }
        int power = (int) (Math.log10((double) bytes) / 3);
        return String.format(Locale.ROOT, "%.1f %cB", bytes / Math.pow(1000, power), "kMGTPE".charAt(power - 1));
    }

    /** As one word of a command that the operator is to paste into a shell. */
    public static String forShell(Object word) {
        String text = word.toString();
        return text.matches("[\\w.][\\w.-]*") ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    public static String message(Throwable error) {
        return Objects.toString(error.getMessage(), error.getClass().getSimpleName());
    }

    /** The innermost cause. The file system's exceptions often carry only a path, with the reason in their type. */
    public static String reason(Throwable error) {
        if (error instanceof NoSuchFileException) {
            return "no such file or folder";
        } else if (error instanceof AccessDeniedException) {
            return "permission denied";
        } else if (error instanceof NotDirectoryException || error instanceof FileAlreadyExistsException) {
            return "it is a file, not a folder";
        } else if (error instanceof FileSystemException refusal && refusal.getReason() != null) {
            return refusal.getReason();
        }
        Throwable cause = error.getCause();
        return cause != null ? reason(cause) : message(error);
    }

    /** Random hexadecimal digits, for names that must not collide. */
    public static String randomHex(int digits) {
        return HexFormat.of().toHexDigits(new SecureRandom().nextLong(), digits);
    }
}

package dev.shardkit.support;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** Blanks secrets out of messages: those that it is told, and whatever has the shape of a login in a URI. */
public final class Secrets {
    public static final Secrets NONE = new Secrets(List.of());

    /** Blanking out anything shorter would garble messages, and so show what it is. */
    private static final int SHORTEST = 6;

    /** Greedy, because a password that was not percent-encoded can hold an {@code @} of its own. */
    private static final Pattern LOGIN = Pattern.compile("(://)(?!USER:PASSWORD@)\\S*@");

    private static final Pattern SECRET_OPTION =
            Pattern.compile("(?i)((?:password|AWS_SESSION_TOKEN)[=:])(?!PASSWORD)[^&\\s']+");

    private final List<String> known;

    public Secrets(Collection<String> known) {
        this.known = known.stream()
                .filter(secret -> secret.length() >= SHORTEST)
                .sorted(Comparator.comparing(String::length).reversed())
                .toList();
    }

    public String redact(String text) {
        for (String secret : known) {
            text = text.replace(secret, "***");
        }
        return SECRET_OPTION.matcher(LOGIN.matcher(text).replaceAll("$1***@")).replaceAll("$1***");
    }
}

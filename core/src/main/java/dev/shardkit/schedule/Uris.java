package dev.shardkit.schedule;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parts of a connection string. The driver's parser would look a {@code mongodb+srv} name up in the DNS. */
final class Uris {
    private static final Pattern HOSTS =
            Pattern.compile("[^/]*//(?:[^@/?]*@)?([^@/?]*)(?:/[^@?]*)?(?:\\?[^@=]*=.*|\\?)?");
    private static final Pattern PASSWORD = Pattern.compile("://[^:@/]*:([^@/?]*)@");
    private static final Pattern SECRET_OPTION =
            Pattern.compile("(?i)(?:password=|AWS_SESSION_TOKEN(?::|%3A))([^&;,]*)");

    private Uris() {}

    /** Without the login, the database and the options. A password with a stray {@code ?} must not pass for hosts. */
    static String hosts(String uri) {
        Matcher hosts = HOSTS.matcher(uri.strip());
        return hosts.matches() ? hosts.group(1) : "";
    }

    static Optional<String> secret(String uri) {
        return Optional.of(PASSWORD.matcher(uri))
                .filter(Matcher::find)
                .or(() -> Optional.of(SECRET_OPTION.matcher(uri)).filter(Matcher::find))
                .map(found -> found.group(1));
    }
}

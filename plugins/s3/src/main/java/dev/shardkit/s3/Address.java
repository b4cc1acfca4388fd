package dev.shardkit.s3;

import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A location, {@code s3://bucket/prefix?option=value&...}. No message repeats a part that has been refused, since that
 * may be a key put where other tools take one.
 *
 * @param prefix empty, or ending in a slash
 */
record Address(String bucket, String prefix, Map<String, String> options) {
    private static final List<String> OPTIONS = List.of("endpoint", "region", "profile", "path-style", "retry-seconds");
    private static final String USUAL_RETRY_SECONDS = "300";

    static Address parse(String location) {
        String[] halves =
                location.substring(location.indexOf("://") + "://".length()).split("\\?", 2);
        String[] path = halves[0].split("/", 2);
        if (!path[0].matches("[A-Za-z0-9][A-Za-z0-9._-]+")) {
            throw new ShardkitException(
                    "An S3 location is s3://BUCKET/PREFIX, with no keys or server in it. Put keys in"
                            + " AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL.");
        }
        return new Address(
                path[0], path.length == 1 ? "" : prefix(path[1]), halves.length == 1 ? Map.of() : options(halves[1]));
    }

    private static String prefix(String path) {
        List<String> parts =
                Stream.of(path.split("/", -1)).filter(part -> !part.isEmpty()).toList();
        if (parts.contains(".") || parts.contains("..")) {
            throw new ShardkitException("An S3 location cannot have . or .. as a folder. Spell the prefix out.");
        }
        return parts.stream().map(part -> part + "/").collect(Collectors.joining());
    }

    private static Map<String, String> options(String query) {
        Map<String, String> options = new HashMap<>();
        for (String option : query.split("&", -1)) {
            String[] pair = option.split("=", 2);
            if (!OPTIONS.contains(pair[0])) {
                throw new ShardkitException("The S3 location has an unknown option. After the ? it takes "
                        + String.join(", ", OPTIONS) + ", each as NAME=VALUE, joined by &.");
            }
            if (pair.length == 1 || pair[1].isEmpty() || options.put(pair[0], pair[1]) != null) {
                throw new ShardkitException("Give " + pair[0] + " one value in the S3 location.");
            }
        }
        require(options, "path-style", "true|false", "true or false");
        require(options, "retry-seconds", "\\d{1,6}", "a whole number");
        return Map.copyOf(options);
    }

    private static void require(Map<String, String> options, String name, String pattern, String described) {
        String value = options.get(name);
        if (value != null && !value.matches(pattern)) {
            throw new ShardkitException("In the S3 location, " + name + " must be " + described + ".");
        }
    }

    Optional<String> option(String name) {
        return Optional.ofNullable(options.get(name));
    }

    /** For how long a failing store is tried again. */
    Duration patience() {
        return Duration.ofSeconds(Long.parseLong(option("retry-seconds").orElse(USUAL_RETRY_SECONDS)));
    }

    String key(String name) {
        return prefix + name;
    }

    String locate(String name) {
        String url = "s3://" + bucket + "/" + key(name);
        return url.endsWith("/") ? url.substring(0, url.length() - 1) : url;
    }

    @Override
    public String toString() {
        return locate("");
    }
}

package dev.shardkit.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.shardkit.spi.Settings;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** One mapping of the schedule's file. Every refusal names the line. */
final class Section implements Settings {
    static final String TOP = "";

    private static final int LONGEST_SECRET = 16 << 10;
    private static final Set<String> NOTHING = Set.of("", "~", "null", "Null", "NULL");

    private final Source source;
    private final Node start;
    private final Map<String, NodeTuple> entries = new LinkedHashMap<>();

    /**
     * @param keys what each section may hold, by its name
     * @param secrets gathers those that are read
     */
    record Source(Yaml yaml, Map<String, List<String>> keys, Map<String, String> environment, List<String> secrets) {}

    private Section(Source source, String name, Node start, Node content) {
        this.source = source;
        this.start = start;
        if (content instanceof MappingNode mapping) {
            mapping.getValue().forEach(entry -> add(name, entry));
        } else if (!isNothing(content)) {
            throw at(
                    content,
                    (name.equals(TOP) ? "The file" : name)
                            + " takes lines of the form \"key: value\", with a space after the colon. "
                            + (name.equals(TOP) ? "" : "Its keys: " + Words.some(keys(name)) + "."));
        }
    }

    static Section top(Yaml yaml, Map<String, List<String>> keys, Map<String, String> environment) {
        Node root = yaml.root();
        return new Section(new Source(yaml, keys, environment, new ArrayList<>()), TOP, root, root);
    }

    private void add(String section, NodeTuple entry) {
        Node node = entry.getKeyNode();
        String key = node instanceof ScalarNode scalar ? scalar.getValue() : "";
        if (!keys(section).contains(key)) {
            throw at(
                    node,
                    source.yaml()
                            .invisible(Yaml.lineOf(node.getStartMark()))
                            .filter(hint -> !key.matches("[ -~]*"))
                            .orElseGet(() -> Nearest.explainKey(key, section, source.keys())));
        }
        NodeTuple earlier = entries.put(key, entry);
        if (earlier != null) {
            throw at(
                    node,
                    key + " is already set in line "
                            + (Yaml.lineOf(earlier.getKeyNode().getStartMark()) + 1) + ".");
        }
    }

    private List<String> keys(String section) {
        return requireNonNull(source.keys().get(section));
    }

    boolean has(String key) {
        return entries.containsKey(key);
    }

    /** Every secret that any section has read so far. */
    List<String> secrets() {
        return source.secrets();
    }

    Optional<String> variable(String name) {
        return Optional.ofNullable(source.environment().get(name)).filter(value -> !value.isEmpty());
    }

    Path resolve(String path) {
        return source.yaml().resolve(path);
    }

    Optional<Section> section(String key) {
        return entry(key).map(entry -> new Section(source, key, entry.getKeyNode(), entry.getValueNode()));
    }

    /** A section, or a list of them. */
    List<Section> sections(String key) {
        return entry(key).map(NodeTuple::getValueNode).orElse(null) instanceof SequenceNode list
                ? list.getValue().stream()
                        .map(item -> new Section(source, key, item, item))
                        .toList()
                : section(key).stream().toList();
    }

    @Override
    public <T> Optional<T> value(String key, Function<String, T> parse) {
        return entry(key).map(entry -> parsed(key, entry.getValueNode(), parse));
    }

    /** One value, or a list of them. */
    <T> List<T> values(String key, Function<String, T> parse) {
        Node node = entry(key).map(NodeTuple::getValueNode).orElse(null);
        if (node instanceof SequenceNode list) {
            return list.getValue().stream()
                    .map(item -> parsed(key, item, parse))
                    .toList();
        }
        if (node instanceof ScalarNode one && one.isPlain() && one.getValue().matches(".*[, ].*")) {
            throw at(
                    node,
                    key + ": write several as a list, [a, b], or put quotes around a name with a comma or a space.");
        }
        return value(key, parse).stream().toList();
    }

    private <T> T parsed(String key, Node node, Function<String, T> parse) {
        if (!(node instanceof ScalarNode scalar)) {
            throw at(node, key + " takes a single value. If it starts with [ or {, put quotes around it.");
        }
        String text = scalar.getValue().replaceAll("^[\\s\\h]+|[\\s\\h]+$", "");
        if (text.isEmpty() || isNothing(node)) {
            throw at(node, key + " has no value. Give it one, or remove the line.");
        }
        if (text.contains("\n")
                || (scalar.isPlain() && Yaml.lineOf(node.getEndMark()) != Yaml.lineOf(node.getStartMark()))) {
            throw at(node, key + " runs on into the next line. Check the indentation there.");
        }
        if (text.startsWith("$") || text.contains("${")) {
            throw at(
                    node,
                    key
                            + ": variables are not expanded. A key that ends in -env takes a variable's name, without the $.");
        }
        if (text.matches("[\u2018\u2019\u201c\u201d\u201e\u00ab].*")) {
            throw at(node, key + " has typographic quotes. Use straight ones.");
        }
        return checked(node, key, () -> parse.apply(text));
    }

    /** No message repeats a path or a variable's name, since the secret itself may have been put there. */
    @Override
    public <T> Optional<T> secret(String key, String variable, Function<String, T> parse) {
        String file = key + "-file";
        String named = key + "-env";
        Function<String, T> keeping = secret -> {
            source.secrets().add(secret.strip());
            return parse.apply(secret);
        };
        if (has(file) && has(named)) {
            throw mistake(named, "Give " + file + " or " + named + ", not both.");
        }
        return value(file, path -> keeping.apply(oneLine(read(path))))
                .or(() -> value(
                        named,
                        name -> keeping.apply(oneLine(variable(name)
                                .orElseThrow(() -> new IllegalArgumentException(
                                        "no environment variable of that name is set, or it is empty."))))))
                // One that is set but empty is a mistake: a lost passphrase must not mean "no encryption".
                .or(() -> Optional.ofNullable(source.environment().get(variable))
                        .map(secret -> checked(start, variable, () -> keeping.apply(oneLine(secret)))));
    }

    private String read(String path) {
        try (InputStream in = Files.newInputStream(resolve(path))) {
            byte[] bytes = in.readNBytes(LONGEST_SECRET + 1);
            if (bytes.length > LONGEST_SECRET) {
                throw new IllegalArgumentException("that file is too long. Is it the right one?");
            }
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException("that file is not in UTF-8. Save it in that encoding.");
        } catch (IOException | InvalidPathException e) {
            throw new IllegalArgumentException("cannot read that file: "
                    + Words.reason(e).replace(path, "its name") + ". A relative path starts at this file's folder.");
        }
    }

    private static String oneLine(String secret) {
        List<String> lines = secret.replace("\uFEFF", "")
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
        if (secret.indexOf(0) >= 0) {
            throw new IllegalArgumentException("that file is not in UTF-8. Save it in that encoding.");
        }
        if (lines.size() != 1) {
            throw new IllegalArgumentException(
                    lines.isEmpty() ? "it is empty." : "it has more than one line. Keep only the secret itself.");
        }
        return lines.get(0);
    }

    private <T> T checked(Node node, String key, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (IllegalArgumentException | ShardkitException e) {
            throw at(node, key + ": " + Words.message(e));
        }
    }

    @Override
    public ShardkitException mistake(String message) {
        return at(start, message);
    }

    /** At the key's line, if it is there. */
    ShardkitException mistake(String key, String message) {
        return at(entry(key).map(NodeTuple::getKeyNode).orElse(start), message);
    }

    private ShardkitException at(Node node, String message) {
        return source.yaml().mistake(node, message.strip());
    }

    private Optional<NodeTuple> entry(String key) {
        return Optional.ofNullable(entries.get(key));
    }

    private static boolean isNothing(Node node) {
        return node instanceof ScalarNode scalar && scalar.isPlain() && NOTHING.contains(scalar.getValue());
    }
}

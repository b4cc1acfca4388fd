package dev.shardkit.schedule;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;

/**
 * A YAML file as a tree of texts with their lines. YAML's own types are never applied, so {@code no} and {@code 010} stay
 * as written. The parser's errors quote the file, which may hold a secret by mistake, so they are worded anew.
 */
final class Yaml {
    private static final int MOST_BYTES = 1 << 20;
    private static final Pattern UNQUOTED = Pattern.compile("^[^\"'#]*(:\\s|-\\s|[\\[,])\\s*[*@%`]");
    private static final String SAVE_AS = "Save the file as UTF-8.";

    private final Path file;
    private final String text;
    private final List<String> lines;

    private Yaml(Path file, String text) {
        this.file = file;
        this.text = text;
        this.lines = text.lines().toList();
    }

    static Yaml read(Path file) {
        try (InputStream in = Files.newInputStream(file);
                Reader reader = new YamlUnicodeReader(new ByteArrayInputStream(bounded(file, in)))) {
            StringWriter text = new StringWriter();
            reader.transferTo(text);
            return new Yaml(file, text.toString());
        } catch (CharacterCodingException e) {
            throw new ShardkitException(file + " is not in UTF-8, nor in UTF-16 with a byte order mark. " + SAVE_AS);
        } catch (IOException e) {
            throw new ShardkitException("Cannot read " + file + ": " + Words.reason(e) + ".", e);
        }
    }

    private static byte[] bounded(Path file, InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(MOST_BYTES + 1);
        if (bytes.length > MOST_BYTES) {
            throw new ShardkitException(file + " is too long to be a schedule. Is that the right file?");
        }
        return bytes;
    }

    Node root() {
        try {
            return new Compose(LoadSettings.builder().build())
                    .composeString(text)
                    .orElseThrow(() -> mistake(0, "The file is empty. It needs at least repo and one task."));
        } catch (MarkedYamlEngineException e) {
            throw explain(e);
        } catch (ReaderException e) {
            int at = Math.max(0, text.indexOf(e.getCodePoint()));
            throw mistake(
                    (int) text.substring(0, at + 1).lines().count() - 1,
                    String.format("The character U+%04X cannot stand in YAML. %s", e.getCodePoint(), SAVE_AS));
        } catch (YamlEngineException | StackOverflowError e) {
            throw new ShardkitException(file + " is not YAML that can be read.");
        }
    }

    private ShardkitException explain(MarkedYamlEngineException error) {
        int line = lineOf(error.getProblemMark());
        int begun = error.getContextMark().map(Mark::getLine).orElse(line);
        String context = Objects.toString(error.getContext(), "");
        String problem = Objects.toString(error.getProblem(), "");
        if (line(line).startsWith("```")) {
            return mistake(line, "This is Markdown's fence around a block of code. Remove it.");
        } else if (UNQUOTED.matcher(line(line)).find() || problem.contains("alias") || context.contains("alias")) {
            return mistake(
                    line, "A value that starts with *, @ or % needs quotes, as in \"*/15 * * * *\" or \"*.cache\".");
        } else if (problem.contains("escape")) {
            return mistake(line, "A backslash is special between double quotes. Use single quotes.");
        } else if (context.contains("quoted scalar")) {
            return mistake(begun, "A quote is not closed.");
        } else if (context.contains("single document")) {
            return mistake(line, "A second document starts here. Remove the ---.");
        } else if (context.contains("flow")) {
            return mistake(begun, "A [ or { is not closed, or a value in it needs quotes.");
        }
        int at = context.contains("simple key") ? begun : line;
        // A line whose colon has no real space after it fails only at the next one.
        if (at > 0 && invisible(at).isEmpty() && line(at - 1).matches("[^#]*:[\\p{Zs}\\p{Cf}&&[^ ]].*")) {
            at--;
        }
        return mistake(
                at,
                invisible(at)
                        .orElse(
                                "This is not valid YAML. Check here and in the line before for the indentation, a space after the colon, and quotes around a value that holds \": \"."));
    }

    /** What is wrong with a line that looks right. */
    Optional<String> invisible(int number) {
        if (line(number).contains("\t")) {
            return Optional.of("There is a tab here, which YAML does not allow. Use spaces.");
        }
        return Optional.of("There is a no-break space or another invisible character here. Type the line again.")
                .filter(hint -> line(number).matches(".*[\\p{Zs}\\p{Cf}&&[^ ]].*"));
    }

    /** Relative paths start at the file's folder, so that they do not depend on who starts the scheduler. */
    Path resolve(String path) {
        return path.startsWith("~/")
                ? Path.of(System.getProperty("user.home"), path.substring(2))
                : file.toAbsolutePath().resolveSibling(path);
    }

    ShardkitException mistake(Node node, String message) {
        return mistake(lineOf(node.getStartMark()), message);
    }

    private ShardkitException mistake(int line, String message) {
        return new ShardkitException(file + ", line " + (line + 1) + ": " + message);
    }

    static int lineOf(Optional<Mark> mark) {
        return mark.map(Mark::getLine).orElse(0);
    }

    private String line(int number) {
        return number < lines.size() ? lines.get(number) : "";
    }
}

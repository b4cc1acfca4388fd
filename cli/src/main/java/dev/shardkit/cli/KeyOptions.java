package dev.shardkit.cli;

import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** Shard keys as they arrive from a shell, which splits an unquoted one at its spaces or expands its braces. */
final class KeyOptions {
    @Option(
            names = "--key",
            paramLabel = "KEY",
            parameterConsumer = Gather.class,
            description = "The new shard key, as in '{region: 1, customerId: \"hashed\"}'. plan compares several.")
    private List<ShardKey> keys = new ArrayList<>();

    List<ShardKey> all() {
        return keys.stream().distinct().toList();
    }

    /** For a command that takes exactly one. */
    ShardKey one(JobCommand command) {
        if (all().size() == 1) {
            return keys.get(0);
        }
        throw command.usage(
                keys.isEmpty()
                        ? "Give the new shard key with --key, as in --key '{customerId: \"hashed\"}'."
                        : "Give one --key, not " + Words.some(all())
                                + ". Quote it, since a shell makes two options of --key={a:1,b:1}.");
    }

    /** Takes as many words as belong to the key. */
    static final class Gather implements IParameterConsumer {
        @Override
        @SuppressWarnings("JdkObsolete") // The interface is picocli's.
        public void consumeParameters(Stack<String> words, ArgSpec option, CommandSpec command) {
            String text = "";
            while (!words.isEmpty() && belongs(text, words.peek())) {
                String word = words.pop();
                text += (text.isEmpty() ? "" : isOpen(text) || word.matches("(?s)[:,].*") ? " " : ",") + word;
            }
            try {
                option.<List<ShardKey>>getValue().add(ShardKey.parse(text));
            } catch (IllegalArgumentException e) {
                throw new ParameterException(
                        command.commandLine(), "Invalid value for option '--key': " + e.getMessage());
            }
        }

        /** After a key that could be whole, a word with a dot and no value is the collection's name. */
        private static boolean belongs(String text, String word) {
            if (word.matches("(?s)-\\D.*")) {
                return false;
            }
            if (text.isEmpty() || isOpen(text)) {
                return true;
            }
            return !text.strip().endsWith("}") && (!word.contains(".") || word.matches("(?is).*:(-?1|hashed)?,?"));
        }

        private static boolean isOpen(String text) {
            return text.strip().matches("(?s)\\{[^}]*|.*[:,]");
        }
    }
}

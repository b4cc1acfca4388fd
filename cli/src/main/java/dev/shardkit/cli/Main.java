package dev.shardkit.cli;

import dev.shardkit.support.Words;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;

/** The entry point. Exit 0 is done, 1 is failed, 2 is wrong usage. */
@Command(
        name = "shardkit",
        description = "Consistent, fast backup, restore and online resharding for MongoDB.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        sortOptions = false,
        usageHelpAutoWidth = false,
        usageHelpWidth = 100,
        subcommands = {
            BackupCommand.class,
            RestoreCommand.class,
            FollowCommand.class,
            ChangesCommand.class,
            ReshardCommand.class,
            ListCommand.class,
            ShowCommand.class,
            VerifyCommand.class,
            ExportCommand.class,
            PruneCommand.class,
            InitCommand.class,
            PassphraseCommand.class,
            ScheduleCommand.class,
            SandboxCommand.class,
            DemoCommand.class,
            CompletionCommand.class
        })
public final class Main {
    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "shardkit " + Objects.toString(Main.class.getPackage().getImplementationVersion(), "(not packaged)")
            };
        }
    }

    private Main() {}

    public static void main(String[] args) {
        Preload.start();
        // Not System.out, which hides why a write failed.
        OutputStream stdout = new FileOutputStream(FileDescriptor.out);
        int code = run(new Console(stdout, System.err, System.getenv(), Boolean.getBoolean("shardkit.terminal")), args);
        if (code == 0) {
            StartupArchive.saveIfAsked();
        }
        System.exit(code);
    }

    /** Runs one command line, and gives its exit code. */
    public static int run(Console console, String... args) {
        CommandLine line = new CommandLine(new Main())
                .setOut(console.out())
                .setErr(console.err())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((error, arguments) -> wrongUsage(console, error));
        attach(line, console);
        return line.execute(args);
    }

    private static void attach(CommandLine line, Console console) {
        if (line.getCommand() instanceof JobCommand command) {
            command.attach(console);
        }
        line.getSubcommands().values().forEach(sub -> attach(sub, console));
    }

    private static int wrongUsage(Console console, ParameterException error) {
        console.error(
                error instanceof CommandLine.UnmatchedArgumentException unknown
                        ? describe(unknown)
                        : Words.message(error));
        CommandLine.UnmatchedArgumentException.printSuggestions(error, console.err());
        console.note("See '" + error.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return CommandLine.ExitCode.USAGE;
    }

    /** Names unknown options without their values, which for other tools' options can be passwords. */
    private static String describe(CommandLine.UnmatchedArgumentException error) {
        List<String> options = error.getUnmatched().stream()
                .filter(word -> word.startsWith("-"))
                .map(word -> word.replaceFirst("(?s)^(--[a-zA-Z-]*|-.?).*", "$1"))
                .toList();
        if (!options.isEmpty()) {
            return "Unknown option: " + options.get(0) + ".";
        }
        return !error.getCommandLine().getSubcommands().isEmpty()
                ? "Unknown command: " + error.getUnmatched().get(0) + "."
                : "Too many arguments. Quote any value that holds a space or a *.";
    }
}

package dev.shardkit.cli;

import picocli.CommandLine.Command;

@Command(
        name = "passphrase",
        description = "List, add and remove an encrypted repository's passphrases.",
        subcommands = {PassphraseListCommand.class, PassphraseAddCommand.class, PassphraseRemoveCommand.class})
final class PassphraseCommand {}

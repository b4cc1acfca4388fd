/** The command line: a class for each command, which parses, calls the library and renders. */
@NullMarked
package dev.shardkit.cli;

import org.jspecify.annotations.NullMarked;

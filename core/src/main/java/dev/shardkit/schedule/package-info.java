/** Runs backups, {@code follow} and {@code prune} unattended, and says how they are doing. */
@NullMarked
package dev.shardkit.schedule;

import org.jspecify.annotations.NullMarked;

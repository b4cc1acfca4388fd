/** Removes the backups and recordings that no rule keeps, and what crashed jobs have left. */
@NullMarked
package dev.shardkit.prune;

import org.jspecify.annotations.NullMarked;

/** The backup job. */
@NullMarked
package dev.shardkit.backup;

import org.jspecify.annotations.NullMarked;

/** The restore job. */
@NullMarked
package dev.shardkit.restore;

import org.jspecify.annotations.NullMarked;

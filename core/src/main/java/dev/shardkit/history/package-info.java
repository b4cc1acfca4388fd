/** Reads recorded changes: which times can be restored, the state at one, and what happened when. */
@NullMarked
package dev.shardkit.history;

import org.jspecify.annotations.NullMarked;

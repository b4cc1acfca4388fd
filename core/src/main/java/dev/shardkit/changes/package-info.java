/** Following a collection's changes: the feed of events, and the set of keys that they mark. */
@NullMarked
package dev.shardkit.changes;

import org.jspecify.annotations.NullMarked;

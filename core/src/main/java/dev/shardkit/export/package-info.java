/** The export job: one collection of a backup as a stream of JSON or BSON, with no server. */
@NullMarked
package dev.shardkit.export;

import org.jspecify.annotations.NullMarked;

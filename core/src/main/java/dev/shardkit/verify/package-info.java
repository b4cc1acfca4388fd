/** The verify job: a backup against its own checksums, and a deployment against a backup. */
@NullMarked
package dev.shardkit.verify;

import org.jspecify.annotations.NullMarked;

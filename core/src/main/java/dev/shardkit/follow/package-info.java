/** The job that records changes. */
@NullMarked
package dev.shardkit.follow;

import org.jspecify.annotations.NullMarked;

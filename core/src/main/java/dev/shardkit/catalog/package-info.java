/** What a deployment holds: names, selections, and the definitions of collections as of a snapshot. */
@NullMarked
package dev.shardkit.catalog;

import org.jspecify.annotations.NullMarked;

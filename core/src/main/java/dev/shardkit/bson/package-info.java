/** BSON as bytes: walking, comparing and building documents without decoding them. */
@NullMarked
package dev.shardkit.bson;

import org.jspecify.annotations.NullMarked;

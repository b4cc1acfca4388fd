/** Repositories at {@code s3://bucket/prefix}, through the AWS SDK's blocking client on threads of their own. */
@NullMarked
package dev.shardkit.s3;

import org.jspecify.annotations.NullMarked;

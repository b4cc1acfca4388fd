/** The repository: its format, manifests, segments and locks. docs/repository-format.md is the specification. */
@NullMarked
package dev.shardkit.repository;

import org.jspecify.annotations.NullMarked;

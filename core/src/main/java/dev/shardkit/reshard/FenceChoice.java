package dev.shardkit.reshard;

/** What keeps applications' writes off the collection during the cut-over. */
public enum FenceChoice {
    /** The gateway if one is running; else the validator, if the job has seen no delete and no multi-document update. */
    AUTO,
    GATEWAY,
    VALIDATOR
}

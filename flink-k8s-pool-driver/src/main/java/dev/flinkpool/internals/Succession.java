package dev.flinkpool.internals;

import org.apache.flink.runtime.clusterframework.types.ResourceID;

/** What standbys add to one pause of a job. It lives on the JobMaster's thread. */
interface Succession {
    /** Flink finds the slots, and places the tasks, as after any failure. */
    Succession NONE = new Succession() {};

    /** Whether a standby's slots are about to come. */
    default boolean isUnderWay() {
        return false;
    }

    /** Gives back the leaver's slots if they have been replaced. True once it has none left. */
    default boolean tryToPartWith(ResourceID leaver) {
        return false;
    }

    default void end() {}
}

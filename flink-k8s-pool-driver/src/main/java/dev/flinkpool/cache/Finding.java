package dev.flinkpool.cache;

import com.google.auto.value.AutoValue;
import java.util.Optional;

/** What the API server could tell about the name of a claim or a dataset. */
@AutoValue
abstract class Finding {
    enum Kind {
        DATASET,
        /** A claim that is not Fluid's. */
        PLAIN_CLAIM,
        ABSENT,
        FORBIDDEN
    }

    abstract Kind kind();

    /**
     * The cache, if the name is a dataset's. Empty if its node label needs a UID that is unknown.
     */
    abstract Optional<Cache> cache();

    /** Whether a missing right hides where the cache is declared to be. */
    abstract boolean declarationHidden();

    static Finding of(Kind kind, Optional<Cache> cache, boolean declarationHidden) {
        return new AutoValue_Finding(kind, cache, declarationHidden);
    }
}

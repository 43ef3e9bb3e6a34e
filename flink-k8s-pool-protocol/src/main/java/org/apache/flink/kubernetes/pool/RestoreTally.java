package org.apache.flink.kubernetes.pool;

import java.io.Serializable;
import org.jspecify.annotations.NullMarked;

/** Where the keyed state of restarted tasks came from. */
@NullMarked
public final class RestoreTally implements Serializable {
    public static final RestoreTally NOTHING = new RestoreTally(0, 0, "");

    private static final long serialVersionUID = 1L;

    public final long localBytes;
    public final long downloadedBytes;

    /** The first reason why a download was left to Flink. Empty if none was. */
    public final String fallback;

    public RestoreTally(long localBytes, long downloadedBytes, String fallback) {
        this.localBytes = localBytes;
        this.downloadedBytes = downloadedBytes;
        this.fallback = fallback;
    }

    public RestoreTally plus(RestoreTally other) {
        return new RestoreTally(
                localBytes + other.localBytes,
                downloadedBytes + other.downloadedBytes,
                fallback.isEmpty() ? other.fallback : fallback);
    }
}

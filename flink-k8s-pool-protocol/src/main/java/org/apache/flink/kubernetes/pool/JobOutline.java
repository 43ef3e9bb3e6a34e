package org.apache.flink.kubernetes.pool;

import java.io.Serializable;
import java.net.URL;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.blob.PermanentBlobKey;
import org.jspecify.annotations.NullMarked;
import org.jspecify.annotations.Nullable;

/** What a TaskManager must know of a job to get ready for its tasks. */
@NullMarked
public final class JobOutline implements Serializable {
    private static final long serialVersionUID = 1L;

    public final JobID id;

    /** Flink's {@code ApplicationID}, from 2.3 on. */
    public final @Nullable Serializable application;

    public final String masterAddress;
    public final List<PermanentBlobKey> jars;
    public final List<URL> classPath;

    /** The simple name of its class. */
    public final String stateBackend;

    public JobOutline(
            JobID id,
            @Nullable Serializable application,
            String masterAddress,
            Collection<PermanentBlobKey> jars,
            Collection<URL> classPath,
            String stateBackend) {
        this.id = id;
        this.application = application;
        this.masterAddress = masterAddress;
        this.jars = List.copyOf(jars);
        this.classPath = List.copyOf(classPath);
        this.stateBackend = stateBackend;
    }

    public boolean usesRocksDb() {
        return stateBackend.contains("RocksDB");
    }

    public boolean usesHeap() {
        return stateBackend.equals("HashMapStateBackend");
    }

    /** Whether its keyed state can be kept on a local disk, and fetched to one. */
    public boolean restoresLocally() {
        return usesRocksDb() || usesHeap();
    }

    /** ForSt reads its state where it is stored, and downloads next to nothing. */
    public static boolean keepsStateRemote(String stateBackend) {
        return stateBackend.startsWith("ForSt");
    }
}

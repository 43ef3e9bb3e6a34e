package org.apache.flink.kubernetes.pool;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.jspecify.annotations.NullMarked;
import org.jspecify.annotations.Nullable;

/** A file in checkpoint storage that a standby is to fetch. */
@NullMarked
public final class StateFile implements Serializable {
    /** The name of the part that is not one of RocksDB's own files. */
    public static final String METADATA = "flink-k8s-pool-metadata";

    /** The name of the heap's only part. */
    public static final String HEAP = "heap";

    private static final long serialVersionUID = 1L;

    public final StreamStateHandle handle;

    /**
     * Files with the same identity and size have the same content, whatever their handles. Empty if
     * that is not known.
     */
    public final String identity;

    /** Where a TaskManager that wrote it may have kept it. Null if that is not known. */
    public final @Nullable String origin;

    public StateFile(StreamStateHandle handle, String identity) {
        this(handle, identity, null);
    }

    public StateFile(StreamStateHandle handle, String identity, @Nullable String origin) {
        this.origin = origin;
        this.handle = handle;
        this.identity = identity;
    }

    /** Also those that the handle holds in memory. Empty for state that is never fetched ahead. */
    public static List<HandleAndLocalPath> partsOf(KeyedStateHandle state) {
        List<HandleAndLocalPath> parts = new ArrayList<>();
        if (state instanceof IncrementalRemoteKeyedStateHandle) {
            var database = (IncrementalRemoteKeyedStateHandle) state;
            parts.addAll(database.getSharedState());
            parts.addAll(database.getPrivateState());
            parts.add(HandleAndLocalPath.of(database.getMetaDataStateHandle(), METADATA));
        } else if (isOfTheHeap(state)) {
            parts.add(
                    HandleAndLocalPath.of(
                            ((KeyGroupsStateHandle) state).getDelegateStateHandle(), HEAP));
        }
        return parts;
    }

    /** A canonical savepoint's handle is a subclass, with another format. */
    public static boolean isOfTheHeap(KeyedStateHandle state) {
        return state.getClass() == KeyGroupsStateHandle.class;
    }

    public static boolean isStored(HandleAndLocalPath part) {
        return part.getHandle().asBytesIfInMemory().isEmpty();
    }

    /** Whether it is an SST file, which RocksDB never changes. */
    public static boolean isTable(String name) {
        return name.endsWith(".sst");
    }

    public static String originOf(
            long checkpoint, OperatorID operator, KeyGroupRange keyGroups, String name) {
        return checkpoint
                + "/"
                + operator
                + "/"
                + keyGroups.getStartKeyGroup()
                + "-"
                + keyGroups.getEndKeyGroup()
                + "/"
                + name;
    }
}

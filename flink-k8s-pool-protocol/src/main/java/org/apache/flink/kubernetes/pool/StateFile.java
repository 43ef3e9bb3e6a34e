package org.apache.flink.kubernetes.pool;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.jspecify.annotations.NullMarked;

/** A file in checkpoint storage that a standby is to fetch. */
@NullMarked
public final class StateFile implements Serializable {
    /** The name of the part that is not one of RocksDB's own files. */
    public static final String METADATA = "flink-k8s-pool-metadata";

    private static final long serialVersionUID = 1L;

    public final StreamStateHandle handle;

    /**
     * Files with the same identity and size have the same content, whatever their handles. Empty if
     * that is not known.
     */
    public final String identity;

    public StateFile(StreamStateHandle handle, String identity) {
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
                            ((KeyGroupsStateHandle) state).getDelegateStateHandle(), "heap"));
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
}

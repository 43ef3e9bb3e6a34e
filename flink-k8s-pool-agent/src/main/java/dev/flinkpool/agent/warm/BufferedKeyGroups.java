package dev.flinkpool.agent.warm;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;

/** The heap's state on a local disk. Flink would read it with one system call for each field. */
final class BufferedKeyGroups extends KeyGroupsStateHandle {
    private static final long serialVersionUID = 1L;
    private static final int BUFFER_BYTES = 64 << 10;

    private BufferedKeyGroups(KeyGroupsStateHandle local) {
        super(local.getGroupRangeOffsets(), local.getDelegateStateHandle());
    }

    /** A view for one restore. The files stay with whoever owns them. */
    static TaskStateSnapshot viewOf(TaskStateSnapshot local) {
        TaskStateSnapshot view = new TaskStateSnapshot();
        for (Map.Entry<OperatorID, OperatorSubtaskState> operator :
                local.getSubtaskStateMappings()) {
            var handles = new StateObjectCollection<KeyedStateHandle>();
            for (KeyedStateHandle handle : operator.getValue().getManagedKeyedState()) {
                handles.add(
                        StateFile.isOfTheHeap(handle)
                                ? new BufferedKeyGroups((KeyGroupsStateHandle) handle)
                                : handle);
            }
            view.putSubtaskStateByOperatorID(
                    operator.getKey(),
                    operator.getValue().toBuilder().setManagedKeyedState(handles).build());
        }
        return view;
    }

    @Override
    public FSDataInputStream openInputStream() throws IOException {
        return new Reader(super.openInputStream());
    }

    private static final class Reader extends FSDataInputStream {
        private final FSDataInputStream file;
        private InputStream buffer;
        private long position;

        Reader(FSDataInputStream file) {
            this.file = file;
            this.buffer = new BufferedInputStream(file, BUFFER_BYTES);
        }

        @Override
        public void seek(long desired) throws IOException {
            if (desired != position) {
                file.seek(desired);
                buffer = new BufferedInputStream(file, BUFFER_BYTES);
                position = desired;
            }
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public int read() throws IOException {
            int value = buffer.read();
            position += value < 0 ? 0 : 1;
            return value;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = buffer.read(into, offset, length);
            position += Math.max(0, count);
            return count;
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}

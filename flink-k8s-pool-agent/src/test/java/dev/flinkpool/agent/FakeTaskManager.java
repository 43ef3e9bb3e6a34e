package dev.flinkpool.agent;

import java.util.Optional;

/** Busy, and wanted by its driver, until a test says otherwise. */
final class FakeTaskManager implements TaskManager {
    volatile Optional<Boolean> answer = Optional.of(true);
    volatile boolean work = true;
    volatile boolean stopped;
    volatile Error fault;
    volatile boolean passedOn;
    volatile boolean closing;

    @Override
    public boolean awaitsNextLeader() {
        return passedOn;
    }

    @Override
    public Optional<Boolean> askDriver() {
        if (fault != null) {
            throw fault;
        }
        return answer;
    }

    @Override
    public boolean hasWork() {
        return work;
    }

    @Override
    public boolean hasStopped() {
        return stopped;
    }

    @Override
    public boolean awaitsItsTasks() {
        return closing;
    }

    @Override
    public void halt() {
        stopped = true;
    }
}

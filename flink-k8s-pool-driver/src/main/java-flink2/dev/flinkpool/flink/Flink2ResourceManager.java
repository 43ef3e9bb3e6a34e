package dev.flinkpool.flink;

import dev.flinkpool.jobs.JobMasterCalls;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.instance.InstanceID;
import org.apache.flink.runtime.jobmaster.JobMasterGateway;
import org.apache.flink.runtime.jobmaster.JobMasterId;
import org.apache.flink.runtime.messages.Acknowledge;
import org.apache.flink.runtime.registration.RegistrationResponse;
import org.apache.flink.runtime.resourcemanager.TaskExecutorRegistration;
import org.apache.flink.runtime.slots.ResourceRequirements;
import org.apache.flink.runtime.taskexecutor.SlotReport;

/**
 * The methods whose timeouts are a {@code Duration} in Flink 2.x. Public, for Flink's RPC dispatch.
 */
public final class Flink2ResourceManager extends PoolResourceManager {
    Flink2ResourceManager(ResourceManagerParts parts, PoolDriver driver) {
        super(parts, driver);
    }

    @Override
    public CompletableFuture<RegistrationResponse> registerTaskExecutor(
            TaskExecutorRegistration call, Duration timeout) {
        return onRegistration(call, () -> super.registerTaskExecutor(call, timeout));
    }

    @Override
    public CompletableFuture<RegistrationResponse> registerJobMaster(
            JobMasterId masterId,
            ResourceID resourceId,
            String address,
            JobID job,
            Duration timeout) {
        return onJobMaster(
                job,
                masterId,
                address,
                super.registerJobMaster(masterId, resourceId, address, job, timeout));
    }

    @Override
    public CompletableFuture<Acknowledge> declareRequiredResources(
            JobMasterId masterId, ResourceRequirements call, Duration timeout) {
        return onRequirements(call, () -> super.declareRequiredResources(masterId, call, timeout));
    }

    @Override
    public CompletableFuture<Acknowledge> sendSlotReport(
            ResourceID id, InstanceID registration, SlotReport report, Duration timeout) {
        beforeSlotReport(id, report);
        return super.sendSlotReport(id, registration, report, timeout);
    }

    @Override
    JobMasterCalls callsTo(JobMasterGateway master) {
        return JobMasterCalls.of(
                () -> master.requestJobStatus(CALL_TIMEOUT),
                () -> master.requestJob(CALL_TIMEOUT),
                () -> master.requestCheckpointStats(CALL_TIMEOUT),
                () -> master.triggerCheckpoint(CheckpointType.CONFIGURED, CHECKPOINT_TIMEOUT));
    }
}

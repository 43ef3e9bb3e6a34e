package dev.flinkpool.flink;

import dev.flinkpool.jobs.JobMasterCalls;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.time.Time;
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
 * The methods whose timeouts are a {@code Time} in Flink 1.20. Public, for Flink's RPC dispatch.
 */
@SuppressWarnings("deprecation") // Flink 1.20 still has Time in these signatures.
public final class Flink1ResourceManager extends PoolResourceManager {
    Flink1ResourceManager(ResourceManagerParts parts, PoolDriver driver) {
        super(parts, driver);
    }

    @Override
    public CompletableFuture<RegistrationResponse> registerTaskExecutor(
            TaskExecutorRegistration call, Time timeout) {
        return onRegistration(call, () -> super.registerTaskExecutor(call, timeout));
    }

    @Override
    public CompletableFuture<RegistrationResponse> registerJobMaster(
            JobMasterId masterId, ResourceID resourceId, String address, JobID job, Time timeout) {
        return onJobMaster(
                job,
                masterId,
                address,
                super.registerJobMaster(masterId, resourceId, address, job, timeout));
    }

    @Override
    public CompletableFuture<Acknowledge> declareRequiredResources(
            JobMasterId masterId, ResourceRequirements call, Time timeout) {
        return onRequirements(call, () -> super.declareRequiredResources(masterId, call, timeout));
    }

    @Override
    public CompletableFuture<Acknowledge> sendSlotReport(
            ResourceID id, InstanceID registration, SlotReport report, Time timeout) {
        beforeSlotReport(id, report);
        return super.sendSlotReport(id, registration, report, timeout);
    }

    @Override
    JobMasterCalls callsTo(JobMasterGateway master) {
        Time timeout = Time.fromDuration(CALL_TIMEOUT);
        return JobMasterCalls.of(
                () -> master.requestJobStatus(timeout),
                () -> master.requestJob(timeout),
                () -> master.requestCheckpointStats(timeout),
                () ->
                        master.triggerCheckpoint(
                                CheckpointType.CONFIGURED, Time.fromDuration(CHECKPOINT_TIMEOUT)));
    }
}

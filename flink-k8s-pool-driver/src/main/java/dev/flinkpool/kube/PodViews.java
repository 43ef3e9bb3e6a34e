package dev.flinkpool.kube;

import dev.flinkpool.cache.CacheWait;
import dev.flinkpool.plan.Claim;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.GracePeriods;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.NativeSidecars;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerState;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerStatus;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodStatus;
import org.apache.flink.kubernetes.utils.Constants;
import org.jspecify.annotations.Nullable;

/** Classifies a pod, once, at the edge. */
public final class PodViews {
    private static final String ORDINAL_LABEL = "apps.kubernetes.io/pod-index";
    private static final Set<String> IMAGE_FAULTS =
            Set.of(
                    "ErrImagePull",
                    "ImagePullBackOff",
                    "InvalidImageName",
                    "ErrImageNeverPull",
                    "ImageInspectError");
    private static final Set<String> CONTAINER_FAULTS =
            Set.of("CreateContainerConfigError", "CreateContainerError");

    private final Pod pod;
    private final PodStatus status;

    private PodViews(Pod pod) {
        this.pod = pod;
        this.status = Objects.requireNonNullElseGet(pod.getStatus(), PodStatus::new);
    }

    public static PodView of(Pod pod) {
        return new PodViews(pod).classify();
    }

    static boolean isParked(Pod pod) {
        return Metadata.each(pod.getSpec().getSchedulingGates())
                .anyMatch(gate -> Marks.GATE.equals(gate.getName()));
    }

    /** The kubelet tells nothing of a deleted pod's containers until all have ended. */
    static boolean sidecarIsStopping(Pod pod) {
        return pod.isMarkedForDeletion()
                && Metadata.each(pod.getSpec().getContainers()).count() > 1;
    }

    private PodView classify() {
        ObjectMeta metadata = pod.getMetadata();
        Optional<Notice> death = death().map(how -> Notice.of(Reason.WORKER_DIED, how));
        String ordinal = Metadata.label(pod, ORDINAL_LABEL);
        String due = metadata.getDeletionTimestamp();
        return PodView.builder()
                .uid(metadata.getUid())
                .name(metadata.getName())
                .workload(Metadata.label(pod, Marks.WORKLOAD_LABEL))
                .lineage(
                        Metadata.owners(pod)
                                .filter(owner -> Objects.equals(owner.getController(), true))
                                .map(
                                        owner ->
                                                Metadata.annotations(pod)
                                                        .getOrDefault(
                                                                Marks.LINEAGE_ANNOTATION,
                                                                owner.getUid()))
                                .findFirst()
                                .orElse(""))
                .ordinal(ordinal.matches("\\d{1,9}") ? Integer.parseInt(ordinal) : -1)
                .version(Metadata.version(pod))
                .phase(death.isPresent() ? PodView.Phase.DEAD : livePhase())
                .ended(hasEnded())
                .sidecarIsStopping(sidecarIsStopping(pod))
                .hasSidecar(NativeSidecars.hasAnySidecar(pod.getSpec()))
                .preempted(isPreempted())
                .usersGrace(
                        Duration.ofSeconds(
                                GracePeriods.ofUser(pod).orElse(GracePeriods.KUBERNETES_DEFAULT)))
                .waitsFor(PodWaits.of(pod, schedulersRefusal()).orElse(null))
                .node(pod.getSpec().getNodeName())
                .deletionDue(due == null ? null : Instant.parse(due))
                .deletionGrace(
                        Duration.ofSeconds(
                                Objects.requireNonNullElse(
                                        metadata.getDeletionGracePeriodSeconds(), 0L)))
                .trouble(death.or(this::unschedulable).or(this::stuckContainer).orElse(null))
                .tiedToCache(CacheWait.isTiedToCache(pod))
                .leader(Claim.epochOf(Metadata.annotation(pod, Marks.LEADER_ANNOTATION)))
                .moves(MovesAnnotation.parse(Metadata.annotation(pod, Marks.MOVED_ANNOTATION)))
                .build();
    }

    private boolean hasEnded() {
        return "Failed".equals(status.getPhase()) || "Succeeded".equals(status.getPhase());
    }

    private PodView.Phase livePhase() {
        if (isParked(pod)) {
            return PodView.Phase.PARKED;
        }
        if (pod.getSpec().getNodeName() == null) {
            return PodView.Phase.ADMITTED;
        }
        return main().map(ContainerStatus::getState).map(ContainerState::getRunning).isPresent()
                ? PodView.Phase.RUNNING
                : PodView.Phase.SCHEDULED;
    }

    /** A controller's pods restart their containers, so a restart of the main one is the death. */
    private Optional<String> death() {
        Optional<String> ofContainer =
                main().flatMap(PodViews::endOf).or(this::failedInitContainer);
        if (!hasEnded()) {
            return ofContainer;
        }
        String ofPod =
                "the pod ended as "
                        + status.getPhase()
                        + suffix(", reason ", status.getReason())
                        + suffix(": ", status.getMessage());
        return Optional.of(ofContainer.map(how -> how + "; " + ofPod).orElse(ofPod));
    }

    private static Optional<String> endOf(ContainerStatus container) {
        boolean restarted = Objects.requireNonNullElse(container.getRestartCount(), 0) > 0;
        return exitOf(container)
                .map(
                        exit ->
                                "container "
                                        + container.getName()
                                        + " ended with exit code "
                                        + exit.getExitCode()
                                        + suffix(", reason ", exit.getReason())
                                        + suffix(": ", exit.getMessage()))
                .or(
                        () ->
                                Optional.of("container " + container.getName() + " was restarted")
                                        .filter(text -> restarted));
    }

    private static Optional<ContainerStateTerminated> exitOf(ContainerStatus container) {
        return Stream.of(container.getLastState(), container.getState())
                .filter(state -> state != null && state.getTerminated() != null)
                .map(ContainerState::getTerminated)
                .findFirst();
    }

    /** As under Flink's own driver, where it fails the pod. A native sidecar may restart. */
    private Optional<String> failedInitContainer() {
        if (livePhase() != PodView.Phase.SCHEDULED) {
            return Optional.empty();
        }
        Set<String> sidecars =
                Metadata.each(pod.getSpec().getInitContainers())
                        .filter(container -> "Always".equals(container.getRestartPolicy()))
                        .map(Container::getName)
                        .collect(Collectors.toSet());
        return Metadata.each(status.getInitContainerStatuses())
                .filter(container -> !sidecars.contains(container.getName()))
                .filter(
                        container ->
                                exitOf(container)
                                        .filter(exit -> !Objects.equals(exit.getExitCode(), 0))
                                        .isPresent())
                .findFirst()
                .flatMap(PodViews::endOf);
    }

    /** By the scheduler, or by Kueue. */
    private boolean isPreempted() {
        return Metadata.each(status.getConditions())
                .filter(condition -> "True".equals(condition.getStatus()))
                .anyMatch(
                        condition ->
                                "PreemptionByScheduler".equals(condition.getReason())
                                        || "TerminationTarget".equals(condition.getType()));
    }

    private Optional<String> schedulersRefusal() {
        return Metadata.each(status.getConditions())
                .filter(condition -> "PodScheduled".equals(condition.getType()))
                .filter(condition -> "Unschedulable".equals(condition.getReason()))
                .findFirst()
                .map(condition -> String.valueOf(condition.getMessage()));
    }

    private Optional<Notice> unschedulable() {
        return schedulersRefusal()
                .map(
                        message ->
                                CacheWait.explain(pod, message)
                                        .orElse(
                                                Notice.of(
                                                        Reason.UNSCHEDULABLE,
                                                        "cannot be scheduled: " + message)));
    }

    private Optional<Notice> stuckContainer() {
        return Stream.concat(
                        Metadata.each(status.getInitContainerStatuses()),
                        Metadata.each(status.getContainerStatuses()))
                .flatMap(container -> stuck(container).stream())
                .findFirst();
    }

    private static Optional<Notice> stuck(ContainerStatus container) {
        ContainerStateWaiting waiting =
                container.getState() == null ? null : container.getState().getWaiting();
        if (waiting == null || waiting.getReason() == null) {
            return Optional.empty();
        }
        String why = waiting.getReason() + suffix(": ", waiting.getMessage());
        if (IMAGE_FAULTS.contains(waiting.getReason())) {
            return Optional.of(
                    Notice.of(
                            Reason.IMAGE_UNAVAILABLE,
                            "cannot get image '" + container.getImage() + "': " + why));
        }
        return CONTAINER_FAULTS.contains(waiting.getReason())
                ? Optional.of(
                        Notice.of(
                                Reason.SLOW_START,
                                "cannot start container " + container.getName() + ": " + why))
                : Optional.empty();
    }

    private Optional<ContainerStatus> main() {
        return Metadata.each(status.getContainerStatuses())
                .filter(container -> Constants.MAIN_CONTAINER_NAME.equals(container.getName()))
                .findFirst();
    }

    private static String suffix(String lead, @Nullable String text) {
        return text == null || text.isBlank() ? "" : lead + text.strip();
    }
}

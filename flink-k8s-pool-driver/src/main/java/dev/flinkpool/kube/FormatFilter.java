package dev.flinkpool.kube;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.engine.ClusterView;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.WorkloadView;
import dev.flinkpool.pod.Marks;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;

/**
 * Keeps each workload whose format this jar does not know, and its pods, out of the engine's view.
 * A TaskManager that the engine has already stays in view, since it would count as dead otherwise.
 * Only the engine's thread may use this.
 */
public final class FormatFilter {
    private static final int LONGEST_QUOTED_FORMAT = 20;

    private final ClusterView view;
    private final Templates templates;
    private final Consumer<Notice> notices;
    private final StatusMap status;
    private final Map<String, PodView> podsByUid = new HashMap<>();
    private final Set<String> inUse = new HashSet<>();

    /** A name stays after its workload has gone, because its pods may not have. */
    private final Set<String> foreignNames = new HashSet<>();

    private final Map<String, String> reasonsByName = new TreeMap<>();
    private boolean listedBefore;

    FormatFilter(
            ClusterView view, Templates templates, Consumer<Notice> notices, StatusMap status) {
        this.view = view;
        this.templates = templates;
        this.notices = notices;
        this.status = status;
    }

    /** Why the workload must be left alone. Empty if its format is this jar's. */
    public static Optional<String> objection(HasMetadata workload) {
        String format = Metadata.annotation(workload, Marks.FORMAT_ANNOTATION);
        if (format.equals(Marks.FORMAT)) {
            return Optional.empty();
        }
        return Optional.of(
                String.format(
                        "%s %s and its pods are left alone: its %s is '%s', and this jar knows only"
                                + " %s. Go back to the jar that made it, or delete it.",
                        workload.getKind(),
                        workload.getMetadata().getName(),
                        Marks.FORMAT_ANNOTATION,
                        StringUtils.abbreviate(format, LONGEST_QUOTED_FORMAT),
                        Marks.FORMAT));
    }

    boolean isForeign(PodView pod) {
        return foreignNames.contains(pod.workload());
    }

    /** In place of deleting a foreign pod that the engine is done with. */
    void hide(PodView pod) {
        inUse.remove(pod.uid());
        view.podRemoved(pod);
    }

    void podsListed(List<PodView> pods, long version) {
        podsByUid.clear();
        pods.forEach(pod -> podsByUid.put(pod.uid(), pod));
        inUse.retainAll(podsByUid.keySet());
        view.podsListed(pods.stream().filter(this::isShown).collect(toList()), version);
    }

    void podChanged(PodView pod) {
        podsByUid.put(pod.uid(), pod);
        if (isShown(pod)) {
            view.podChanged(pod);
        }
    }

    void podRemoved(PodView lastState) {
        podsByUid.remove(lastState.uid());
        inUse.remove(lastState.uid());
        view.podRemoved(lastState);
    }

    /**
     * @param objections by the workload's name
     */
    void workloadsListed(List<WorkloadView> all, Map<String, String> objections, long version) {
        all.forEach(
                workload -> judge(workload, Optional.ofNullable(objections.get(workload.name()))));
        reasonsByName.keySet().retainAll(objections.keySet());
        status.leftAlone(reasonsByName.values());
        view.workloadsListed(
                all.stream().filter(one -> !objections.containsKey(one.name())).collect(toList()),
                version);
        listedBefore = true;
    }

    void workloadChanged(WorkloadView workload, Optional<String> objection) {
        judge(workload, objection);
        status.leftAlone(reasonsByName.values());
        if (objection.isEmpty()) {
            view.workloadChanged(workload);
        } else {
            view.workloadRemoved(workload);
        }
    }

    void workloadRemoved(WorkloadView lastState) {
        reasonsByName.remove(lastState.name());
        status.leftAlone(reasonsByName.values());
        view.workloadRemoved(lastState);
    }

    private void judge(WorkloadView workload, Optional<String> objection) {
        String name = workload.name();
        if (objection.isEmpty()) {
            reasonsByName.remove(name);
            if (foreignNames.remove(name)) {
                podsOf(name).forEach(view::podChanged);
            }
            return;
        }
        if (!objection.get().equals(reasonsByName.put(name, objection.get()))) {
            notices.accept(Notice.of(Reason.UNKNOWN_FORMAT, objection.get()));
        }
        if (foreignNames.add(name)) {
            templates.avoid(name);
            for (PodView pod : podsOf(name)) {
                if (listedBefore && !pod.isParked()) {
                    inUse.add(pod.uid());
                } else {
                    hide(pod);
                }
            }
        }
    }

    private List<PodView> podsOf(String workload) {
        return podsByUid.values().stream()
                .filter(pod -> pod.workload().equals(workload))
                .collect(toList());
    }

    private boolean isShown(PodView pod) {
        return !isForeign(pod) || inUse.contains(pod.uid());
    }
}

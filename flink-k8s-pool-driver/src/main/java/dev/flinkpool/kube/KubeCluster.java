package dev.flinkpool.kube;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.engine.ClusterPort;
import dev.flinkpool.engine.ClusterView;
import dev.flinkpool.engine.Reply;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.WorkloadView;
import dev.flinkpool.pod.Marks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.jspecify.annotations.Nullable;

/** The engine's port to a real cluster, and the watches that feed its view. */
public final class KubeCluster implements ClusterPort {
    private final KubeApi api;
    private final WorkloadType type;
    private final OwnerReference owner;
    private final Templates templates;
    private final PodCache cache;
    private final ClusterTopology topology;
    private final WorkloadWrites workloads;
    private final PodWrites pods;
    private final StatusMap status;
    private @Nullable FormatFilter filter;

    /**
     * @param owner the JobManager's Deployment
     * @param steps change a copy of each parked pod as it is admitted. They may block, and are
     *     tried again if they throw
     */
    public KubeCluster(
            KubeApi api,
            WorkloadKind kind,
            OwnerReference owner,
            Templates templates,
            ClusterTopology topology,
            List<Consumer<Pod>> steps,
            StatusMap status) {
        this.status = status;
        this.cache = topology.pods();
        this.topology = topology;
        this.api = api;
        this.type = WorkloadType.of(kind);
        this.owner = owner;
        this.templates = templates;
        this.workloads = new WorkloadWrites(api, type, owner);
        this.pods = new PodWrites(api, cache, steps);
    }

    /** Blocks until the first lists are on their way to the engine's thread. */
    public void watch(ClusterView engineView) {
        FormatFilter view = new FormatFilter(engineView, templates, api::announce, status);
        filter = view;
        // Pods first: then every pod that is listed has its workload listed too.
        api.follow(
                "pods",
                ListWatch.Polling.QUICK,
                api.client().pods().withLabel(Marks.OWNER_LABEL, owner.getUid()),
                new PodListener(view));
        api.follow(
                type.plural(),
                ListWatch.Polling.QUICK,
                api.client().resources(type.model()).withLabel(Marks.OWNER_LABEL, owner.getUid()),
                new WorkloadListener<>(view));
    }

    @Override
    public String workloadName(NodePool pool, String spec, Set<String> closed) {
        return templates.name(pool, spec, closed);
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> create(
            NodePool pool,
            String spec,
            Set<String> closed,
            int replicas,
            String claim,
            String lineage) {
        return api.call(
                () ->
                        workloads.create(
                                templates.build(pool, spec, closed), replicas, claim, lineage));
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> claim(WorkloadView seen, String claim) {
        return api.call(() -> workloads.claim(seen, claim));
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> secure(WorkloadView seen) {
        return api.call(() -> workloads.secure(seen));
    }

    @Override
    public CompletableFuture<Reply<Boolean>> remove(PodView pod) {
        return isForeign(pod) ? leftAlone() : api.call(() -> pods.remove(pod));
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> scale(WorkloadView seen, int replicas) {
        return api.call(() -> workloads.scale(seen, replicas));
    }

    @Override
    public CompletableFuture<Reply<Boolean>> retire(WorkloadView seen) {
        return api.call(() -> workloads.retire(seen));
    }

    @Override
    public CompletableFuture<Reply<String>> nudge(WorkloadView seen) {
        return api.call(() -> workloads.nudge(seen));
    }

    @Override
    public CompletableFuture<Reply<Long>> readPodVersion() {
        return api.call(pods::readVersion);
    }

    @Override
    public CompletableFuture<Reply<Boolean>> admit(
            PodView pod, long epoch, Optional<Protection> protection, Set<String> avoidNodes) {
        return api.call(() -> pods.admit(pod.uid(), epoch, protection, avoidNodes));
    }

    @Override
    public CompletableFuture<Reply<Boolean>> mark(
            PodView pod, long epoch, Optional<Protection> protection) {
        return isForeign(pod)
                ? leftAlone()
                : api.call(() -> pods.mark(pod.uid(), epoch, protection));
    }

    @Override
    public CompletableFuture<Reply<Boolean>> delete(PodView pod, long epoch) {
        if (isForeign(pod)) {
            api.onEngineThread(() -> Objects.requireNonNull(filter).hide(pod));
            return leftAlone();
        }
        return api.call(() -> pods.delete(pod, epoch));
    }

    @Override
    public CompletableFuture<Reply<Boolean>> discardClaim(PodView pod) {
        return isForeign(pod)
                ? leftAlone()
                : api.call(() -> ClaimWrites.discard(api, pod, owner.getUid()));
    }

    @Override
    public int affinityOf(PodView pod) {
        return topology.affinityOf(pod.uid());
    }

    private boolean isForeign(PodView pod) {
        return filter != null && filter.isForeign(pod);
    }

    /** The filter has said why. A failure would only make the engine try again. */
    private CompletableFuture<Reply<Boolean>> leftAlone() {
        return api.call(() -> true);
    }

    private final class PodListener implements ListWatch.Listener<Pod> {
        private final FormatFilter view;

        PodListener(FormatFilter view) {
            this.view = view;
        }

        @Override
        public void listed(List<Pod> listed, long version) {
            List<PodView> views = listed.stream().map(PodViews::of).collect(Collectors.toList());
            listed.forEach(cache::seen);
            cache.retain(views.stream().map(PodView::uid).collect(Collectors.toSet()));
            api.onEngineThread(() -> view.podsListed(views, version));
        }

        @Override
        public void changed(Pod pod) {
            PodView seen = PodViews.of(pod);
            cache.seen(pod);
            api.onEngineThread(() -> view.podChanged(seen));
        }

        @Override
        public void removed(Pod lastState) {
            PodView seen = PodViews.of(lastState);
            cache.remove(seen.uid());
            api.onEngineThread(() -> view.podRemoved(seen));
        }
    }

    private final class WorkloadListener<T extends HasMetadata> implements ListWatch.Listener<T> {
        private final FormatFilter view;

        WorkloadListener(FormatFilter view) {
            this.view = view;
        }

        @Override
        public void listed(List<T> listed, long version) {
            List<WorkloadView> views = new ArrayList<>();
            Map<String, String> objections = new HashMap<>();
            for (T workload : listed) {
                if (isOwned(workload)) {
                    WorkloadView seen = type.view(workload);
                    views.add(seen);
                    FormatFilter.objection(workload)
                            .ifPresent(why -> objections.put(seen.name(), why));
                }
            }
            api.onEngineThread(() -> view.workloadsListed(views, objections, version));
        }

        @Override
        public void changed(T workload) {
            if (isOwned(workload)) {
                WorkloadView seen = type.view(workload);
                Optional<String> objection = FormatFilter.objection(workload);
                api.onEngineThread(() -> view.workloadChanged(seen, objection));
            } else {
                removed(workload);
            }
        }

        @Override
        public void removed(T lastState) {
            WorkloadView seen = type.view(lastState);
            api.onEngineThread(() -> view.workloadRemoved(seen));
        }

        /** A label is easily copied: a Deployment's ReplicaSet has it too. */
        private boolean isOwned(T workload) {
            return Metadata.owners(workload)
                    .anyMatch(reference -> owner.getUid().equals(reference.getUid()));
        }
    }
}

package dev.flinkpool.model;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.plan.WorkloadView;

/** A ReplicaSet, StatefulSet or Deployment. */
public final class Workload extends ApiObject {
    public WorkloadKind kind;
    public String revision;
    public String spec;
    public int replicas;
    public long generation = 1;
    public String claim = "";
    public boolean deleting;
    public boolean closed;
    boolean paused;

    /** The template's deletion cost. */
    int parkedCost;

    public long observedGeneration;
    int activePods;
    String refusal;

    /** Who lowered its replicas last, and so answers for the pods that its controller deletes. */
    Actor loweredBy = Actor.DRIVER;

    void setReplicas(int count, Actor by) {
        loweredBy = count < replicas ? by : loweredBy;
        generation += count == replicas ? 0 : 1;
        replicas = count;
    }

    /** Only a Deployment counts a change of annotations as a new generation. */
    void annotated() {
        generation += kind == WorkloadKind.DEPLOYMENT ? 1 : 0;
    }

    WorkloadView view() {
        return WorkloadView.builder()
                .kind(kind)
                .uid(uid)
                .lineage(lineage == null ? uid : lineage)
                .name(name)
                .pool(pool)
                .revision(revision)
                .spec(spec)
                .replicas(replicas)
                .version(version)
                .generation(generation)
                .observedGeneration(observedGeneration)
                .claim(claim)
                .deleting(deleting)
                .closed(closed)
                .refusal(kind == WorkloadKind.STATEFULSET ? null : refusal)
                .build();
    }

    @Override
    public String toString() {
        return String.format(
                "%s %s (%s v%d) replicas=%d generation=%d/%d claim=%s%s%s",
                kind,
                name,
                uid,
                version,
                replicas,
                observedGeneration,
                generation,
                claim,
                deleting ? " deleting" : "",
                refusal == null ? "" : " refused");
    }
}

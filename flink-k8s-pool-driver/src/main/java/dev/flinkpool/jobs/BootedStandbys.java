package dev.flinkpool.jobs;

import dev.flinkpool.plan.PodId;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The TaskManagers that have called to register, and have had to wait. */
public final class BootedStandbys {
    static final class Standby {
        final PodId id;
        final String address;

        /** How many jobs are putting slots on it. */
        int takeovers;

        boolean mayHaveTasks;

        Standby(PodId id, String address) {
            this.id = id;
            this.address = address;
        }
    }

    private final Map<String, Standby> byPodUid = new HashMap<>();

    public void add(PodId id, String address) {
        byPodUid.putIfAbsent(id.uid(), new Standby(id, address));
    }

    public void keepOnly(Predicate<PodId> isUnregistered) {
        byPodUid.values().removeIf(standby -> !isUnregistered.test(standby.id));
    }

    /** Its registration must wait for that, since it reports its slots only then. */
    public boolean isTakingSlots(String podUid) {
        return byPodUid.containsKey(podUid) && byPodUid.get(podUid).takeovers > 0;
    }

    public boolean isAnyTakingSlots() {
        return byPodUid.keySet().stream().anyMatch(this::isTakingSlots);
    }

    /** Whether it may run tasks although it has not registered. */
    public boolean mayHaveTasks(String podUid) {
        return byPodUid.containsKey(podUid) && byPodUid.get(podUid).mayHaveTasks;
    }

    Optional<Standby> find(@Nullable PodId id) {
        return Optional.ofNullable(id).map(pod -> byPodUid.get(pod.uid()));
    }
}

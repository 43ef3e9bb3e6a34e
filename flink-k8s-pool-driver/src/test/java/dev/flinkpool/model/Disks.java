package dev.flinkpool.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A StatefulSet's volume claims. Each gets its disk in the zone where its pod first runs. */
public final class Disks {
    /** Whether pods have claims at all. */
    public boolean inUse;

    /** The names of the pods whose claims the driver has deleted. */
    public final List<String> discarded = new ArrayList<>();

    private record Disk(int number, String zone) {}

    private final Map<String, Disk> byPodName = new HashMap<>();
    private int made;

    boolean allow(Pod pod, String zone) {
        Disk disk = byPodName.get(pod.name);
        return disk == null || disk.zone().equals(zone);
    }

    /** Returns the disk's number, or 0 if there is none. */
    int attach(Pod pod, String zone) {
        return inUse
                ? byPodName.computeIfAbsent(pod.name, name -> new Disk(++made, zone)).number()
                : 0;
    }

    /** A pod that has the disk keeps it. The next one of this name gets a fresh one. */
    void delete(String podName) {
        byPodName.remove(podName);
    }
}

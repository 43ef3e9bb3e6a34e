package dev.flinkpool.cli.savings;

import java.util.List;
import java.util.Map;

/** What a cluster's free slots hold. */
final class FreeSlots {
    private final int free;
    private final int all;
    private final List<Map<String, Long>> taskManagers;

    /**
     * @param taskManagers the requests of each
     */
    FreeSlots(int inUse, int all, List<Map<String, Long>> taskManagers) {
        this.free = all - inUse;
        this.all = all;
        this.taskManagers = taskManagers;
    }

    String text() {
        return free <= 0
                ? ""
                : String.format(
                        "%s of %s slots are free, and hold %s CPUs and %s GiB. TaskManagers that packed tasks would not need: %s.\n",
                        free, all, cpus(), gibibytes(), spare());
    }

    Map<String, Object> json() {
        return Map.of(
                "all",
                all,
                "free",
                free,
                "cpus",
                cpus(),
                "memoryGib",
                gibibytes(),
                "spareTaskManagers",
                spare());
    }

    private long spare() {
        return (long) free * taskManagers.size() / all;
    }

    private double cpus() {
        return share(Savings.cpus(taskManagers));
    }

    private double gibibytes() {
        return share(Savings.gibibytes(taskManagers));
    }

    private double share(double ofAll) {
        return Math.round(ofAll * free / all * 10) / 10.0;
    }
}

package dev.flinkpool.model;

/** How well the cluster works. It starts healthy, and a test may change any field at any time. */
public final class Conditions {
    public Delay controllerPodLag;
    public Delay controllerWorkloadLag;
    public Delay controllerCall;
    public Delay collectorLag;
    public Delay driverPodLag;
    public Delay driverWorkloadLag;
    public Delay driverCall;

    /** The share of the driver's calls that fail, in one of several ways. */
    public double callFaults;

    /** Whether the API server answers all of the driver's calls with 429 or 503. */
    public boolean outage;

    /** Whether it answers them all with 409. */
    public boolean conflicts;

    /** The most pods that may exist. */
    public int quota;

    /** Whether a policy refuses the driver's changes to pods' annotations. */
    public boolean marksRefused;

    public Delay scheduling;
    public Delay containerStart;

    /** From the container's start until the TaskManager first tries to register. */
    public Delay boot;

    /** The share of TaskManagers that exit before they register. */
    public double bootCrashes;

    Conditions() {
        heal();
    }

    public void heal() {
        controllerPodLag = Delay.BRIEF;
        controllerWorkloadLag = Delay.BRIEF;
        controllerCall = Delay.BRIEF;
        collectorLag = Delay.BRIEF;
        driverPodLag = Delay.BRIEF;
        driverWorkloadLag = Delay.BRIEF;
        driverCall = Delay.BRIEF;
        callFaults = 0;
        outage = false;
        conflicts = false;
        marksRefused = false;
        quota = Integer.MAX_VALUE;
        scheduling = Delay.BRIEF;
        containerStart = Delay.of(1000);
        boot = Delay.of(4000);
        bootCrashes = 0;
    }
}

package dev.flinkpool.cli.report;

/** How the command ends. Scripts rely on these codes. */
public enum Exit {
    OK(0),
    /** The configuration is wrong, a check failed, or the status has a problem. */
    PROBLEM(1),
    USAGE(2),
    /** Kubernetes did not answer, or refused to. */
    NO_ANSWER(3);

    public final int code;

    Exit(int code) {
        this.code = code;
    }
}

package dev.flinkpool.cli;

/** How the command ends. Scripts rely on these codes. */
enum Exit {
    OK(0),
    /** The configuration is wrong, a check failed, or the status has a problem. */
    PROBLEM(1),
    USAGE(2),
    /** Kubernetes did not answer, or refused to. */
    NO_ANSWER(3);

    final int code;

    Exit(int code) {
        this.code = code;
    }
}

package org.apache.flink.runtime.warmup;

import dev.flinkpool.agent.warm.LoadedClassesTest;

/** Passes for a class of Flink's runtime. */
final class RuntimeClass {
    static {
        LoadedClassesTest.INITIALISED.add("runtime");
    }

    private RuntimeClass() {}
}
